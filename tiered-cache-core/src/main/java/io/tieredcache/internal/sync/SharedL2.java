package io.tieredcache.internal.sync;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import io.tieredcache.Health;
import io.tieredcache.ManagerStats;
import io.tieredcache.StoreException;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.ManagedL2;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.RefusedException;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.ShardState.LogEntry;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The L2 of a node that shares Redis with others. It builds the parts of this package, starts and
 * stops them, and tells how far they have followed the changes.
 */
public final class SharedL2 implements ManagedL2, Store.Observer, Poller.Listener {
  /** Bounds the start where a client's own timeouts, or a long replay, do not. */
  private static final long START_MILLIS = 15_000;

  /** Bounds each of the two waits of a closing node: for the bus, and for its last round. */
  private static final long CLOSE_MILLIS = 2_000;

  private final Store store;
  private final LocalState local;
  private final Executor background;
  private final Waiter waiter;
  private final String subject;
  private final SyncCounters counters = new SyncCounters();
  private final MissedLocks missedLocks;
  private final MemoryAlarm memory;
  private final ShardSet shards;
  private final @Nullable BusConnection bus;
  private final ChangeRecorder recorder;
  private final CommandRouter router;

  /** Completes when each shard is usable or known to be down. */
  private final CompletableFuture<Void> ready = new CompletableFuture<>();

  private volatile boolean started;

  public SharedL2(
      Store store,
      LocalState local,
      Clock clock,
      Executor background,
      Waiter waiter,
      SyncSettings settings) {
    this.store = store;
    this.local = local;
    this.background = background;
    this.waiter = waiter;
    subject = settings.subject();
    missedLocks = new MissedLocks(clock);
    shards = new ShardSet(store, index -> follow(index, local, clock, settings));
    Bus chosen = settings.bus();
    BusPace pace = new BusPace(clock);
    BusReader reader = new BusReader(shards, local, pace, waiter, counters, settings);
    bus =
        chosen == null
            ? null
            : new BusConnection(chosen, shards, reader, pace, clock, counters, settings);
    recorder = new ChangeRecorder(shards, bus == null ? null : bus.publisher);
    memory = new MemoryAlarm(subject, clock::now);
    router = new CommandRouter(shards, recorder, missedLocks, memory);
  }

  private FollowedShard follow(int index, LocalState local, Clock clock, SyncSettings settings) {
    String name = store.shards() > 1 ? "Redis shard " + index : "Redis";
    Circuit circuit = new Circuit(name + " of " + subject);
    Follower follower = new Follower(index, circuit, local, clock, missedLocks, counters, settings);
    ImportRepeater repeater = new ImportRepeater(clock, settings);
    Poller poller = new Poller(index, store, circuit, follower, repeater, clock, background, this);
    CommandGate gate = new CommandGate(index, store, circuit, follower, poller);
    return new FollowedShard(index, circuit, follower, poller, gate);
  }

  @Override
  public void start() {
    store
        .start(this)
        .whenComplete(
            (connected, failure) -> {
              if (failure != null) {
                shards.all().forEach(shard -> shard.circuit().open(failure));
              }
            })
        .thenCompose(connected -> probe())
        .whenComplete(
            (ignored, failure) -> {
              started = true;
              afterRound();
            });
    waiter.await(ready, START_MILLIS);
    started = true;
    shards.all().forEach(this::checkStart);
  }

  private void checkStart(FollowedShard shard) {
    if (shard.follower().state() == null && !shard.circuit().isDegraded()) {
      shard.circuit().open(new StoreException("still connecting", null));
    }
    StoreException outage = shard.circuit().outage();
    if (outage != null && Throwables.getRootCause(outage) instanceof RefusedException refusal) {
      throw new StoreException("Redis refused " + subject + ": " + refusal.getMessage(), outage);
    }
  }

  @Override
  public void tick() {
    if (started) {
      shards.all().forEach(shard -> shard.poller().tick());
      if (bus != null) {
        bus.tick();
      }
    }
  }

  @Override
  public void close() {
    shards.all().forEach(shard -> shard.circuit().mute());
    try (bus;
        store) {
      runLastRounds();
    }
  }

  /**
   * Imports the backlogs, and moves the checkpoints to the end of the bus. Otherwise the next node
   * could not tell whether retention had removed a change that Redis lacks.
   */
  private void runLastRounds() {
    CompletableFuture<Void> drained = bus == null ? Futures.done() : bus.drain();
    List<Poller> reachable =
        shards.all().stream()
            .filter(s -> !s.circuit().isOpen() && (bus != null || s.follower().backlog.size() > 0))
            .map(FollowedShard::poller)
            .toList();
    if (!reachable.isEmpty()) {
      waiter.await(drained, CLOSE_MILLIS);
      waiter.await(Futures.all(Lists.transform(reachable, Poller::requestLastRound)), CLOSE_MILLIS);
    }
  }

  @Override
  public void report(List<Health.Problem> problems) {
    shards.all().forEach(shard -> shard.circuit().report(problems));
    memory.report(problems);
    store.report(problems);
    if (bus != null) {
      bus.alarm.report(problems);
    }
  }

  @Override
  public Map<ManagerStats.Count, Long> counts() {
    return counters.snapshot(store);
  }

  @Override
  public CompletableFuture<List<Reply>> execute(List<? extends Command> commands, L1Effect effect) {
    return router.execute(commands, effect);
  }

  @Override
  public CompletableFuture<Void> recordElsewhere(List<Change> changes, StoreException cause) {
    return recorder.recordWithoutRedis(changes, cause);
  }

  @Override
  public int shards() {
    return shards.all().size();
  }

  @Override
  public CompletableFuture<KeyPage> scan(int shard, String cache, String cursor) {
    StoreException outage = shards.get(shard).circuit().outage();
    return outage != null ? failedFuture(outage) : store.scan(shard, cache, cursor);
  }

  @Override
  public CompletableFuture<Void> sync() {
    return Futures.all(Lists.transform(shards.all(), FollowedShard::sync));
  }

  @Override
  public CompletableFuture<Void> probe() {
    return Futures.all(Lists.transform(shards.all(), shard -> shard.poller().requestRound()));
  }

  @Override
  public CompletableFuture<Void> syncUpTo(Reply reply) {
    Reply.Moment moment = reply.moment();
    Place place = place(moment.shard());
    return place.term() == moment.term() && place.number() >= moment.latest()
        ? Futures.done()
        : shards.get(moment.shard()).sync();
  }

  @Override
  public CompletableFuture<Void> awaitHandOver() {
    return bus == null ? Futures.done() : bus.awaitHandOver();
  }

  /** The bus may lack an event, so it confirms L1 only for time in which Redis did not answer. */
  @Override
  public long confirmedAt() {
    long caughtUpAt = bus == null ? 0 : bus.caughtUpAt();
    long earliest = Long.MAX_VALUE;
    List<FollowedShard> all = shards.all();
    for (int index = 0; index < all.size(); index++) {
      Poller poller = all.get(index).poller();
      long byBus = Math.min(caughtUpAt, poller.silentAt());
      earliest = Math.min(earliest, Math.max(poller.confirmedAt(), byBus));
    }
    return earliest;
  }

  @Override
  public List<Place> places() {
    return shards.all().stream().map(shard -> shard.follower().place()).toList();
  }

  @Override
  public CompletableFuture<Boolean> changesSince(List<Place> places, Consumer<Change> consumer) {
    CompletableFuture<Boolean> known = completedFuture(places.size() == shards());
    for (int index = 0; index < places.size(); index++) {
      LogReader reader = new LogReader(index, store, background, consumer);
      Place after = places.get(index);
      known = known.thenCompose(soFar -> soFar ? reader.read(after, null) : completedFuture(false));
    }
    return known;
  }

  @Override
  public long trustedTerm(int shard) {
    return shards.get(shard).follower().trustedTerm();
  }

  /**
   * Tokens that come along pass no gate, so Redis must lack no change that this node knows of. With
   * several shards, most tags lie in another one than their records.
   */
  @Override
  public boolean wantsTokens(int shard, String cache) {
    Follower follower = shards.get(shard).follower();
    return local.usesTags(cache)
        && shards() == 1
        && follower.backlog.size() == 0
        && !follower.isHeldBack();
  }

  @Override
  public Place place(int shard) {
    return shards.get(shard).follower().place();
  }

  @Override
  public Place newestKnown(int shard) {
    return shards.get(shard).follower().newest();
  }

  @Override
  public void committed(
      int shard, long term, long number, List<Change> changes, boolean othersWereTold) {
    recorder.recordNumbered(shard, term, number, changes, othersWereTold);
  }

  @Override
  public void published(int shard, long term, long number, LogEntry entry) {
    shards.get(shard).follower().onMessage(term, number, entry);
  }

  @Override
  public void failed(int shard, StoreException failure) {
    shards.get(shard).circuit().open(failure);
  }

  @Override
  public void resharded() {
    shards.split();
  }

  @Override
  public boolean isInRedis(Event event) {
    return shards.isInRedis(event);
  }

  @Override
  public void beforeNewTerm(int shard) {
    recorder.addUnconfirmedToBacklog(shard);
  }

  /** Starts a replay, or ends the start, without waiting for the next tick. */
  @Override
  public void afterRound() {
    if (started && bus != null) {
      bus.replayIfNeeded();
    }
    if (started
        && !ready.isDone()
        && shards.all().stream().allMatch(FollowedShard::isDownOrUsable)) {
      ready.complete(null);
    }
  }
}
