package io.tieredcache.internal.sync;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.Health;
import io.tieredcache.ManagerStats;
import io.tieredcache.StoreException;
import io.tieredcache.internal.store.LoggedStore;
import io.tieredcache.internal.store.Op;
import io.tieredcache.internal.store.Op.Status;
import io.tieredcache.internal.store.SharedTier;
import io.tieredcache.internal.util.Alarm;
import io.tieredcache.internal.util.Clock;
import io.tieredcache.internal.util.Futures;
import io.tieredcache.internal.util.Tokens;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A store that other nodes change too. It lets through only what this node may rely on. */
public final class FollowedTier implements SharedTier, LoggedStore.Observer {
  /** Bounds the start where a client's own timeouts, or a long replay, do not. */
  private static final long START_MILLIS = 15_000;

  /** After this long without a poll's answer, the bus is asked to vouch for L1. */
  private static final long SILENCE_MILLIS = 1_000;

  /** How often an operation waits for the import of its key, which may keep changing. */
  private static final int MAX_WAITS = 4;

  /** What Redis answers to settings that waiting will not put right. */
  private static final List<String> REFUSALS =
      List.of("WRONGPASS", "NOAUTH", "NOPERM", "without any password", "DB index is out of range");

  private final SyncContext context;
  private final LoggedStore store;
  private final List<Follower> followers;
  private final @Nullable BusLink bus;
  private final Alarm memory;
  private volatile boolean started;

  public FollowedTier(
      LoggedStore store, Replica replica, Clock clock, Executor background, SyncSettings settings) {
    this.store = store;
    context = new SyncContext(store, replica, clock, background, settings);
    followers = context.followers;
    for (int shard = 0; shard < store.shards(); shard++) {
      followers.add(new Follower(shard, context));
    }
    memory = new Alarm(Health.Part.REDIS_MEMORY, "The memory of Redis for " + context.subject);
    bus = settings.bus() == null ? null : new BusLink(settings.bus(), context);
  }

  @Override
  public void start() {
    CountDownLatch settled = new CountDownLatch(1);
    context.afterRound =
        () -> {
          if (bus != null && started) {
            bus.replayIfNeeded();
          }
          if (settled.getCount() > 0
              && started
              && followers.stream().allMatch(f -> f.trustedTerm() != 0 || f.outage() != null)) {
            settled.countDown();
          }
        };
    store
        .start(this)
        .whenComplete(
            (connected, failure) -> {
              if (failure != null) {
                followers.forEach(follower -> follower.failed(failure));
              }
            })
        .thenCompose(connected -> Futures.all(Lists.transform(followers, f -> f.rounds.request())))
        .whenComplete(
            (ignored, failure) -> {
              started = true;
              context.afterRound.run();
            });
    if (!Uninterruptibles.awaitUninterruptibly(settled, START_MILLIS, TimeUnit.MILLISECONDS)) {
      followers.stream()
          .filter(follower -> follower.state() == null && !follower.alarm.isRaised())
          .forEach(follower -> follower.failed(new StoreException("still connecting", null)));
      started = true;
    }
    followers.forEach(follower -> checkCredentials(follower.outage()));
  }

  private void checkCredentials(@Nullable StoreException outage) {
    String problem = outage == null ? "" : "" + Throwables.getRootCause(outage).getMessage();
    if (REFUSALS.stream().anyMatch(problem::contains)) {
      throw new StoreException(
          "Redis refused the credentials or database of " + context.subject + ": " + problem,
          outage);
    }
  }

  @Override
  public int shards() {
    return followers.size();
  }

  @Override
  public void execute(List<? extends Op> ops, Runnable done) {
    if (ops.isEmpty()) {
      done.run();
      return;
    }
    AtomicInteger unfinished = new AtomicInteger(ops.size());
    Consumer<Op> onFinish = op -> finish(op, unfinished, done);
    for (Op op : ops) {
      op.shard = op.key == null ? op.shard : store.shardOf(op.key);
      op.onFinish = onFinish;
    }
    if (followers.size() == 1 || ops.size() == 1) {
      admit(ops, 0);
    } else {
      ops.stream()
          .collect(Collectors.groupingBy(op -> op.shard))
          .values()
          .forEach(of -> admit(of, 0));
    }
  }

  /** Sends operations of one shard, each after any change to its key that the shard still lacks. */
  private void admit(List<? extends Op> ops, int waits) {
    Follower follower = followers.get(ops.get(0).shard);
    StoreException outage = follower.outage();
    if (outage != null) {
      ops.forEach(op -> op.fail(outage));
      return;
    }
    // Read in this order: a backlog that overflows withdraws the trust before it is emptied.
    if (follower.backlog.size() == 0 && follower.trustedTerm() != 0) {
      store.submit(follower.shard, ops);
      return;
    }
    List<Op> ready = new ArrayList<>();
    List<Op> waiting = new ArrayList<>();
    for (Op op : ops) {
      boolean blocked = follower.backlog.blocks(op);
      if (op.needsTrust() && (follower.trustedTerm() == 0 || (blocked && waits == MAX_WAITS))) {
        op.fail(follower.heldBack());
      } else {
        (blocked && waits < MAX_WAITS ? waiting : ready).add(op);
      }
    }
    if (!ready.isEmpty()) {
      store.submit(follower.shard, ready);
    }
    if (!waiting.isEmpty()) {
      follower.rounds.request().whenComplete((ignored, failure) -> admit(waiting, waits + 1));
    }
  }

  private void finish(Op op, AtomicInteger unfinished, Runnable done) {
    if (op.status == Status.UNTRUSTED) {
      followers.get(op.shard).rounds.request().whenComplete((a, b) -> admit(List.of(op), 0));
      return;
    }
    if (op.status == Status.FULL) {
      if (!memory.isRaised()) {
        memory.raise("is full, so nothing new is shared between nodes");
      }
    } else if (op.status == Status.DONE && op.body.length > 0) {
      memory.clear();
    }
    if (unfinished.decrementAndGet() == 0) {
      done.run();
    }
  }

  @Override
  public long trustedTerm(int shard) {
    return followers.get(shard).trustedTerm();
  }

  @Override
  public Place place(int shard) {
    return followers.get(shard).place();
  }

  @Override
  public void committed(int shard, long term, long number, List<Change> changes) {
    Event event = new Event(shard, term, number, System.currentTimeMillis(), changes);
    followers.get(shard).wrote(event);
    if (bus != null) {
      bus.publish(event);
    }
  }

  @Override
  public void failed(int shard, StoreException failure) {
    followers.get(shard).failed(failure);
  }

  @Override
  public CompletableFuture<Void> recordElsewhere(List<Change> changes, StoreException cause) {
    List<CompletableFuture<Void>> published = new ArrayList<>();
    for (List<Change> part : Lists.partition(changes, LoggedStore.MAX_BATCH)) {
      Event event = new Event(0, 0, Tokens.next(), System.currentTimeMillis(), List.copyOf(part));
      context.owe(Backlog.Source.local(event.number()), event);
      published.add(
          bus == null
              ? failedFuture(new IllegalStateException("there is none"))
              : bus.publish(event));
    }
    return Futures.all(published)
        .exceptionally(
            failure -> {
              throw new StoreException(
                  "The change may not be recorded. %s; nor did the bus take it: %s"
                      .formatted(cause.getMessage(), Futures.unwrap(failure).getMessage()),
                  cause);
            });
  }

  @Override
  public CompletableFuture<Void> sync() {
    return followers.size() == 1
        ? sync(followers.get(0))
        : Futures.all(Lists.transform(followers, FollowedTier::sync));
  }

  private static CompletableFuture<Void> sync(Follower follower) {
    StoreException outage = follower.outage();
    if (outage != null) {
      return failedFuture(outage);
    }
    return follower
        .rounds
        .request()
        .handle(
            (ignored, failure) -> {
              if (failure != null) {
                throw follower.describe(Futures.unwrap(failure));
              }
              if (follower.trustedTerm() == 0) {
                throw follower.heldBack();
              }
              return null;
            });
  }

  @Override
  public CompletableFuture<Void> syncUpTo(Op read) {
    Follower follower = followers.get(read.shard);
    Place place = follower.place();
    return place.term() == read.term && place.number() >= read.latest
        ? Futures.done()
        : sync(follower);
  }

  @Override
  public long confirmedAt() {
    long polledAt = Long.MAX_VALUE;
    for (int shard = 0; shard < followers.size(); shard++) {
      polledAt = Math.min(polledAt, followers.get(shard).confirmedAt());
    }
    return bus == null ? polledAt : Math.max(polledAt, bus.heardAt());
  }

  @Override
  public List<Place> places() {
    return followers.stream().map(Follower::place).toList();
  }

  @Override
  public CompletableFuture<Boolean> changesSince(List<Place> places, Consumer<Change> consumer) {
    CompletableFuture<Boolean> known = completedFuture(places.size() == followers.size());
    for (Follower follower : followers) {
      known =
          known.thenCompose(
              soFar ->
                  soFar
                      ? readLog(follower.shard, places.get(follower.shard), consumer)
                      : completedFuture(false));
    }
    return known;
  }

  private CompletableFuture<Boolean> readLog(int shard, Place after, Consumer<Change> consumer) {
    return store
        .poll(shard, after, false)
        .thenComposeAsync(
            state -> {
              state.entries().forEach(entry -> entry.changes().forEach(consumer));
              if (state.logStart() < 0 || state.reachesLatest()) {
                return completedFuture(state.logStart() >= 0);
              }
              Place next = new Place(state.term(), state.logStart() + state.entries().size());
              return readLog(shard, next, consumer);
            },
            context.background);
  }

  @Override
  public CompletableFuture<KeyPage> scan(int shard, String cache, String cursor) {
    StoreException outage = followers.get(shard).outage();
    return outage != null ? failedFuture(outage) : store.scan(shard, cache, cursor);
  }

  @Override
  public void tick() {
    if (!started) {
      return;
    }
    followers.forEach(Follower::tick);
    if (bus != null) {
      long silentSince = context.clock.now() - SILENCE_MILLIS;
      bus.tick(
          followers.stream().anyMatch(f -> f.outage() != null || f.confirmedAt() < silentSince));
    }
  }

  @Override
  public void report(List<Health.Problem> problems) {
    followers.forEach(follower -> follower.alarm.report(problems));
    memory.report(problems);
    if (bus != null) {
      bus.alarm.report(problems);
    }
  }

  @Override
  public ManagerStats stats() {
    return context.stats();
  }

  @Override
  public void close() {
    context.closed = true;
    try {
      store.close();
    } finally {
      if (bus != null) {
        bus.close();
      }
    }
  }
}
