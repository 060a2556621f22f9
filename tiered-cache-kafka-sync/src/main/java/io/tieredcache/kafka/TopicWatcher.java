package io.tieredcache.kafka;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.tieredcache.kafka.Barrier.Origin;
import io.tieredcache.kafka.Barrier.Route;
import io.tieredcache.kafka.ChannelHealth.Activity;
import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Bus.Replay;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the topic in being, notices when it grows or is recreated, and finds the barriers' routes.
 * It has its own connection, because on the reader's a request waits behind the long poll.
 */
final class TopicWatcher extends Worker {
  private static final Duration PERIOD = Duration.ofSeconds(2);
  private static final Duration CREATION_PAUSE = Duration.ofMillis(100);
  private static final Map<String, String> TOPIC_SETTINGS =
      Map.of(
          TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_DELETE,
          TopicConfig.RETENTION_MS_CONFIG, Long.toString(Duration.ofDays(1).toMillis()),
          TopicConfig.RETENTION_BYTES_CONFIG, Long.toString(1L << 30),
          TopicConfig.SEGMENT_BYTES_CONFIG, Long.toString(128L << 20),
          // A writer's clock must not decide what a look back finds, or what retention removes.
          TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG, "LogAppendTime");

  private final ClientSettings settings;
  private final String topic;
  private final ChannelHealth health;
  private final Collection<Barrier> barriers;
  private final Consumer<Layout> listener;
  private @Nullable Admin admin;
  private @Nullable Layout known;

  /** The listener is called when the layout is new, and when barriers have got their routes. */
  TopicWatcher(
      ClientSettings settings,
      String topic,
      ChannelHealth health,
      Collection<Barrier> barriers,
      Consumer<Layout> listener) {
    super("watcher", topic);
    this.settings = settings;
    this.topic = topic;
    this.health = health;
    this.barriers = barriers;
    this.listener = listener;
  }

  @Override
  void step() throws Exception {
    if (admin == null) {
      admin = settings.newAdmin();
      health.allowForWarmUp();
    }
    // Taken first: only an answer to a request sent after a barrier's call covers that call.
    List<Barrier> waiting = barriers.stream().filter(barrier -> barrier.route() == null).toList();
    Layout layout = describe(admin);
    if (layout == null) {
      create(admin);
      Thread.sleep(CREATION_PAUSE.toMillis());
      return;
    }
    if (!layout.equals(known)) {
      known = layout;
      health.allowForWarmUp();
      listener.accept(layout);
    }
    List<Long> ends = offsets(admin, layout, OffsetSpec.latest());
    for (Barrier barrier : waiting) {
      barrier.setRoute(route(admin, layout, barrier.origin, ends));
      listener.accept(layout);
    }
    health.succeeded(Activity.REACH);
    rest(PERIOD);
  }

  private @Nullable Layout describe(Admin admin) throws ExecutionException, InterruptedException {
    try {
      TopicDescription found =
          requireNonNull(admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic));
      return new Layout(topic, found.topicId().toString(), found.partitions().size());
    } catch (ExecutionException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        return null;
      }
      throw e;
    }
  }

  /** One partition is enough: every node reads them all, so more would share out no work. */
  private void create(Admin admin) throws InterruptedException {
    NewTopic wanted = new NewTopic(topic, Optional.of(1), Optional.empty()).configs(TOPIC_SETTINGS);
    try {
      admin.createTopics(List.of(wanted)).all().get();
    } catch (ExecutionException e) {
      if (!(e.getCause() instanceof TopicExistsException)) {
        throw new KafkaException("Topic " + topic + " is missing and could not be created", e);
      }
    }
  }

  private static Route route(Admin admin, Layout layout, @Nullable Origin origin, List<Long> ends)
      throws ExecutionException, InterruptedException {
    if (origin == null) {
      return new Route(layout, List.of(), ends, Replay.COMPLETE);
    }
    Cursor cursor = origin.cursor();
    if (cursor == null) {
      List<Long> starts = offsets(admin, layout, OffsetSpec.forTimestamp(origin.epochMillis()));
      for (int i = 0; i < starts.size(); i++) {
        if (starts.get(i) < 0) { // no record is that recent
          starts.set(i, ends.get(i));
        }
      }
      return new Route(layout, starts, ends, Replay.COMPLETE);
    }
    List<Long> starts = offsets(admin, layout, OffsetSpec.earliest());
    if (!cursor.stream().equals(layout.stream())) {
      return new Route(layout, starts, ends, Replay.OTHER_STREAM);
    }
    Replay outcome = Replay.COMPLETE;
    for (int i = 0; i < starts.size(); i++) {
      long wanted = i < cursor.offsets().size() ? cursor.offsets().get(i) : 0;
      if (wanted >= starts.get(i) && wanted <= ends.get(i)) {
        starts.set(i, wanted);
      } else {
        outcome = Replay.TRIMMED;
      }
    }
    return new Route(layout, starts, ends, outcome);
  }

  private static List<Long> offsets(Admin admin, Layout layout, OffsetSpec which)
      throws ExecutionException, InterruptedException {
    List<TopicPartition> partitions = layout.partitions(layout.partitionCount());
    ListOffsetsResult result = admin.listOffsets(Maps.toMap(partitions, partition -> which));
    List<Long> offsets = new ArrayList<>();
    for (TopicPartition partition : partitions) {
      offsets.add(result.partitionResult(partition).get().offset());
    }
    return offsets;
  }

  @Override
  void onFailure(Throwable fault) {
    health.failed(Activity.REACH, fault);
  }

  @Override
  void release() {
    if (admin != null) {
      admin.close(Duration.ZERO);
    }
  }
}
