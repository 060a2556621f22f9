package io.tieredcache.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.collect.Maps;
import io.tieredcache.kafka.Barrier.Span;
import io.tieredcache.kafka.Barrier.Start;
import io.tieredcache.kafka.ChannelHealth.Activity;
import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Bus.Replay;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Creates the topic if it is missing, notices when it grows or is recreated, and finds the
 * barriers' spans. It has its own connection, because on the reader's a request waits behind the
 * long poll.
 */
final class TopicWatcher extends Worker {
  private static final Duration PERIOD = Duration.ofSeconds(2);
  private static final Duration CREATION_PAUSE = Duration.ofMillis(100);

  private final ClientSettings settings;
  private final String topic;
  private final ChannelHealth health;
  private final Collection<Barrier> barriers;
  private final Consumer<Layout> listener;
  private @Nullable Admin admin;
  private @Nullable Layout known;

  /** The listener is called when the layout is new, and when barriers have got their spans. */
  TopicWatcher(
      ClientSettings settings,
      String topic,
      ChannelHealth health,
      Collection<Barrier> barriers,
      Consumer<Layout> listener) {
    super("watcher", topic, settings);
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
    List<Barrier> waiting = barriers.stream().filter(barrier -> barrier.span() == null).toList();
    Layout layout = findOrCreate(admin);
    if (!layout.equals(known)) {
      known = layout;
      health.allowForWarmUp();
      listener.accept(layout);
    }
    List<Long> ends = offsets(admin, layout, OffsetSpec.latest());
    for (Barrier barrier : waiting) {
      barrier.setSpan(span(admin, layout, barrier.start, ends));
      listener.accept(layout);
    }
    health.succeeded(Activity.REACH);
    awaitWork(PERIOD);
  }

  private @Nullable Layout describe(Admin admin)
      throws ExecutionException, InterruptedException, TimeoutException {
    try {
      TopicDescription found =
          requireNonNull(await(admin.describeTopics(List.of(topic)).allTopicNames()).get(topic));
      return new Layout(topic, found.topicId().toString(), found.partitions().size());
    } catch (ExecutionException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        return null;
      }
      throw e;
    }
  }

  /** A new topic takes a moment to show, and one that is being deleted cannot be created yet. */
  private Layout findOrCreate(Admin admin)
      throws ExecutionException, InterruptedException, TimeoutException {
    long deadline = System.nanoTime() + patience().toNanos();
    Layout layout = describe(admin);
    while (layout == null) {
      if (System.nanoTime() - deadline > 0) {
        throw new TimeoutException(
            "Topic " + topic + " was created, but the broker does not show it");
      }
      new TopicCreator(admin, topic, patience()).create();
      Thread.sleep(CREATION_PAUSE.toMillis());
      layout = describe(admin);
    }
    return layout;
  }

  /** Longer than the client's own deadline, which gives a better error but needs its thread. */
  private Duration patience() {
    return settings.timeout().multipliedBy(2);
  }

  private <T> T await(Future<T> answer)
      throws ExecutionException, InterruptedException, TimeoutException {
    return answer.get(patience().toNanos(), NANOSECONDS);
  }

  private Span span(Admin admin, Layout layout, @Nullable Start start, List<Long> ends)
      throws ExecutionException, InterruptedException, TimeoutException {
    if (start == null) {
      return new Span(layout, List.of(), ends, Replay.COMPLETE);
    }
    Cursor cursor = start.cursor();
    if (cursor == null) {
      List<Long> starts = offsets(admin, layout, OffsetSpec.forTimestamp(start.epochMillis()));
      for (int i = 0; i < starts.size(); i++) {
        if (starts.get(i) < 0) { // no record is that recent
          starts.set(i, ends.get(i));
        }
      }
      return new Span(layout, starts, ends, Replay.COMPLETE);
    }
    List<Long> starts = offsets(admin, layout, OffsetSpec.earliest());
    if (!cursor.stream().equals(layout.stream())) {
      return new Span(layout, starts, ends, Replay.OTHER_STREAM);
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
    return new Span(layout, starts, ends, outcome);
  }

  private List<Long> offsets(Admin admin, Layout layout, OffsetSpec which)
      throws ExecutionException, InterruptedException, TimeoutException {
    List<TopicPartition> partitions = layout.partitions(layout.partitionCount());
    ListOffsetsResult result = admin.listOffsets(Maps.toMap(partitions, partition -> which));
    List<Long> offsets = new ArrayList<>();
    for (TopicPartition partition : partitions) {
      offsets.add(await(result.partitionResult(partition)).offset());
    }
    return offsets;
  }

  @Override
  void onFailure(Throwable fault) {
    health.failed(Activity.REACH, fault);
    if (fault instanceof TimeoutException) {
      release(); // a client that misses its own deadline has lost its thread
    }
  }

  @Override
  void release() {
    if (admin != null) {
      admin.close(Duration.ZERO);
      admin = null;
    }
  }
}
