package io.tieredcache.internal.sync.simulation;

import static io.tieredcache.internal.sync.simulation.FakeTopic.PARTITIONS;

import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Bus.Delivery;
import io.tieredcache.spi.Bus.Replay;
import io.tieredcache.spi.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One node's client of the bus, which behaves as the one for Kafka does. */
final class FakeChannel implements Bus, Bus.Channel {
  private static final int TIMEOUT_MILLIS = 3_000;
  private static final int PAUSE_MILLIS = 200;

  /** A replay or a catch-up that is under way. */
  private static final class Request {
    final CompletableFuture<Replay> done = new CompletableFuture<>();
    boolean isReplay;
    @Nullable Cursor from;
    long since;
    long @Nullable [] ends;
    Replay outcome = Replay.COMPLETE;
  }

  final FakeLink link;
  final List<Event> published = new ArrayList<>();

  /** The moments at which the node has published, each of which would cost the broker a request. */
  final Set<Long> publishedAt = new HashSet<>();

  Subscriber subscriber;

  private final Scheduler scheduler;
  private final FakeJvm jvm;
  private final Exception noAnswer = new Exception("no answer");
  private final FakeTopic topic;
  private final List<Request> requests = new ArrayList<>();
  private final List<CompletableFuture<Void>> publishing = new ArrayList<>();
  private final long[] place = new long[PARTITIONS];
  private @Nullable String stream;

  private boolean isAwake;
  private long producerStalledUntil;
  private long pausedUntil;

  FakeChannel(Scheduler scheduler, FakeJvm jvm, FakeTopic topic) {
    this.scheduler = scheduler;
    this.jvm = jvm;
    this.topic = topic;
    this.link = new FakeLink(scheduler);
  }

  @Override
  public Channel open(String namespace, Subscriber subscriber) {
    this.subscriber = subscriber;
    topic.readers.add(this);
    return this;
  }

  @Override
  public CompletableFuture<Void> publish(Event event) {
    CompletableFuture<Void> confirmed = new CompletableFuture<>();
    publishing.removeIf(CompletableFuture::isDone);
    publishing.add(confirmed);
    published.add(event);
    publishedAt.add(scheduler.now());
    long delay = cannotPublishFor() + link.delay();
    jvm.after(
        Math.min(delay, TIMEOUT_MILLIS),
        () -> {
          // An event can be durable although its writer never learns so.
          if (cannotPublishFor() == 0 || scheduler.oneIn(8)) {
            topic.append(0, event);
          }
          if (cannotPublishFor() == 0) {
            jvm.after(link.delay(), () -> confirmed.complete(null));
          } else {
            jvm.after(
                Math.max(0, TIMEOUT_MILLIS - delay),
                () -> confirmed.completeExceptionally(noAnswer));
          }
        });
    return confirmed;
  }

  /** Stalls the producer alone, which has its own connection. Replays still work. */
  void stallProducer(long millis) {
    producerStalledUntil = scheduler.now() + millis;
  }

  private long cannotPublishFor() {
    return Math.max(link.cutFor(), producerStalledUntil - scheduler.now());
  }

  @Override
  public CompletableFuture<Replay> replay(@Nullable Cursor from, Duration lookBack) {
    scheduler.log(() -> "a node replays from " + (from != null ? from : lookBack));
    Request request = new Request();
    request.isReplay = true;
    request.from = from;
    request.since = scheduler.now() - lookBack.toMillis();
    return enqueue(request);
  }

  @Override
  public CompletableFuture<Void> catchUp() {
    return stream == null && requests.isEmpty()
        ? CompletableFuture.failedFuture(noAnswer)
        : enqueue(new Request()).thenRun(() -> {});
  }

  private CompletableFuture<Replay> enqueue(Request request) {
    requests.add(request);
    jvm.after(TIMEOUT_MILLIS, () -> fail(request));
    wake();
    return request.done;
  }

  private void fail(Request request) {
    if (requests.remove(request)) {
      request.done.completeExceptionally(noAnswer);
    }
  }

  boolean isIdle() {
    publishing.removeIf(CompletableFuture::isDone);
    return publishing.isEmpty() && requests.stream().noneMatch(request -> request.isReplay);
  }

  void wake() {
    if (!isAwake) {
      isAwake = true;
      jvm.after(link.delay(), this::work);
    }
  }

  /** One turn of the reader's thread, which the subscriber may hold up. */
  private void work() {
    if (link.cutFor() > 0) {
      jvm.after(Math.min(link.cutFor(), 500), this::work);
      return;
    }
    if (scheduler.now() < pausedUntil && requests.isEmpty()) {
      jvm.after(Math.min(pausedUntil - scheduler.now(), 20), this::work);
      return;
    }
    if (topic.readers.contains(this)) {
      List<Request> routed = List.copyOf(requests);
      routed.stream().filter(request -> request.ends == null).forEach(this::route);
      if (stream != null) {
        read();
        routed.forEach(this::completeIfReached);
      }
      isAwake = false;
      if (!requests.isEmpty() || (stream != null && (isBroken() || !hasReached(ends())))) {
        wake();
      }
    }
  }

  private long[] ends() {
    return new long[] {topic.end(0), topic.end(1)};
  }

  private void route(Request request) {
    request.ends = ends();
    if (!request.isReplay) {
      return;
    }
    for (int partition = 0; partition < PARTITIONS; partition++) {
      place[partition] = startOf(request, partition);
    }
    stream = topic.stream;
    subscriber.onRestart();
    deliver(List.of());
  }

  private long startOf(Request replay, int partition) {
    long start = topic.starts[partition];
    Cursor from = replay.from;
    if (from == null) {
      List<FakeTopic.Stored> events = topic.partitions.get(partition);
      while (start < events.size() && events.get((int) start).at() < replay.since) {
        start++;
      }
    } else if (!from.stream().equals(topic.stream)) {
      replay.outcome = Replay.OTHER_STREAM;
    } else if (from.offsets().get(partition) < start) {
      replay.outcome = Replay.TRIMMED;
    } else {
      start = from.offsets().get(partition);
    }
    return start;
  }

  private boolean isBroken() {
    return !topic.stream.equals(stream) || !hasReached(topic.starts);
  }

  private void read() {
    if (isBroken()) {
      List.copyOf(requests).forEach(this::fail);
      subscriber.onBreak();
      for (int partition = 0; partition < PARTITIONS; partition++) {
        long reached = topic.stream.equals(stream) ? place[partition] : 0;
        place[partition] = Math.max(reached, topic.starts[partition]);
      }
      stream = topic.stream;
      deliver(List.of());
      return;
    }
    List<Delivery> events = new ArrayList<>();
    for (int partition = 0; partition < PARTITIONS; partition++) {
      long end = Math.min(topic.end(partition), place[partition] + scheduler.between(1, 8));
      for (; place[partition] < end; place[partition]++) {
        Event event = topic.partitions.get(partition).get((int) place[partition]).event();
        events.add(new Delivery(event, partition, place[partition]));
      }
    }
    if (!events.isEmpty()) {
      deliver(events);
      if (!subscriber.isUrgent() && hasReached(ends())) {
        pausedUntil = scheduler.now() + PAUSE_MILLIS;
      }
    }
  }

  private void deliver(List<Delivery> events) {
    subscriber.onEvents(events, new Cursor(stream, List.of(place[0], place[1])));
  }

  private boolean hasReached(long[] offsets) {
    return place[0] >= offsets[0] && place[1] >= offsets[1];
  }

  private void completeIfReached(Request request) {
    if (hasReached(request.ends) && requests.remove(request)) {
      request.done.complete(request.outcome);
    }
  }

  @Override
  public void close() {
    jvm.await(Futures.all(publishing), TIMEOUT_MILLIS);
    topic.readers.remove(this);
  }
}
