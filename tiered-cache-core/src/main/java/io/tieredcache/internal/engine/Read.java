package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;

import io.tieredcache.Lookup.Source;
import io.tieredcache.internal.bloom.BloomKeeper;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l2.Op;
import io.tieredcache.internal.l2.Watchdog;
import io.tieredcache.internal.origin.Turn;
import io.tieredcache.internal.origin.Turn.Priority;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.runtime.Tokens;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The read path for keys that L1 could not answer, top to bottom: screen, reserve, ask the shared
 * tier, and then answer, wait or load. A single key is a batch of one.
 *
 * <p>A read never waits for somebody else's key before it loads those that it has leased, so
 * overlapping bulk reads cannot deadlock. Nor does it hold a lease while it waits for a place.
 */
final class Read<K, V> {

  enum Mode {
    /** Never loads or waits. */
    PEEK,
    /** Answers from a backup if it may, else loads, or waits for whoever does. */
    LOAD,
    /** Like {@link #LOAD}, but a backup will not do. */
    RELOAD,
    /** Loads in the background, unless another node does or the key is backing off. */
    REFRESH
  }

  /**
   * How many loads of other nodes a read waits for. If a key changes faster than it loads, or its
   * loads store nothing, one node could otherwise win the lease every time.
   */
  private static final int MAX_AWAITED_LOADS = 2;

  private final Engine<K, V> engine;
  private final Caller caller;
  private final Mode mode;
  private final @Nullable Origin<K, V> origin;
  private final long startedAt;

  /** Runs the steps: the caller, until a loader takes up its thread. */
  private volatile Caller runner;

  private boolean hasSeveralKeys;

  Read(Engine<K, V> engine, Caller caller, Mode mode, @Nullable Origin<K, V> origin) {
    this.engine = engine;
    this.caller = caller;
    this.runner = caller;
    this.mode = mode;
    this.origin = origin;
    this.startedAt = engine.clock.now();
  }

  void start(List<Flight<K, V>> flights) {
    hasSeveralKeys = flights.size() > 1;
    Turn enclosing = caller.enclosingLoad();
    if (enclosing != null) {
      enclosing.awaitRead(Flight.allLanded(flights));
    }
    if (engine.confirmation.mustCatchUp(startedAt)) {
      engine.confirmation.catchUp().thenRun(() -> later(flights, () -> screen(flights)));
    } else {
      guarded(flights, () -> screen(flights));
    }
  }

  /** Whatever user code throws in a step must still end its flights. */
  private void guarded(List<Flight<K, V>> flights, Runnable step) {
    try {
      engine.checkOpen();
      step.run();
    } catch (RuntimeException | Error e) {
      engine.releaseLeases(flights, 0);
      flights.forEach(flight -> flight.land(Found.failed(Failure.answer(e), null)));
    }
  }

  private void later(List<Flight<K, V>> flights, Runnable step) {
    runner.execute(() -> guarded(flights, step));
  }

  /** Rejects keys that the Bloom filter still lacks after this node has heard of all changes. */
  private void screen(List<Flight<K, V>> flights) {
    BloomKeeper<K> bloom = engine.bloom;
    if (bloom == null
        || mode == Mode.RELOAD
        || mode == Mode.REFRESH
        || flights.stream().noneMatch(flight -> bloom.excludes(flight.text))) {
      board(flights);
      return;
    }
    engine
        .shared
        .sync()
        .whenComplete(
            (ignored, unconfirmed) ->
                later(
                    flights, () -> board(unconfirmed == null ? reject(bloom, flights) : flights)));
  }

  private List<Flight<K, V>> reject(BloomKeeper<K> bloom, List<Flight<K, V>> flights) {
    List<Flight<K, V>> passed = new ArrayList<>();
    for (Flight<K, V> flight : flights) {
      if (bloom.excludes(flight.text)) {
        engine.counters.bloomRejections.increment();
        flight.land(Found.of(null, Source.GUARD));
      } else {
        passed.add(flight);
      }
    }
    return passed;
  }

  /** Reserves each key, and only then looks at L1, so that no change can pass unnoticed. */
  private void board(List<Flight<K, V>> flights) {
    List<Flight<K, V>> leading = new ArrayList<>(flights.size());
    long now = engine.clock.now();
    for (Flight<K, V> flight : flights) {
      if (flight.slot != null) {
        flight.slot.release();
      }
      flight.slot = engine.local.reserve(flight.key);
      Object leader = mode == Mode.LOAD && !flight.loadsAlone ? flight.slot.elect(flight) : flight;
      Entry<V> entry = engine.local.find(flight.key);
      flight.backup = null;
      if (entry != null) {
        long freshUntil = engine.confirmation.freshUntil(entry);
        if (now < freshUntil && (mode != Mode.REFRESH || now < entry.quietUntil)) {
          flight.land(Found.of(entry, Source.L1));
          continue;
        }
        flight.hits = entry.hits();
        keepBackup(flight, entry, freshUntil, now);
      }
      if (leader == flight) {
        leading.add(flight);
      } else {
        join(flight, leader, now);
      }
    }
    if (!leading.isEmpty()) {
      ask(leading, null);
    }
  }

  private void keepBackup(Flight<K, V> flight, Entry<V> entry, long freshUntil, long now) {
    boolean kept = entry.hasValue() && now < entry.deadline() + engine.lifetimes.kept;
    flight.backup = kept ? entry : null;
    flight.backupSince = freshUntil;
  }

  private boolean mayServeBackup(Flight<K, V> flight, long now) {
    return flight.backup != null
        && (mode == Mode.PEEK || mode == Mode.LOAD)
        && now < flight.backupSince + engine.lifetimes.served;
  }

  private void join(Flight<K, V> flight, Object elected, long now) {
    @SuppressWarnings("unchecked") // Only this cache's flights stand for its slots.
    Flight<K, V> leader = (Flight<K, V>) elected;
    if (mayServeBackup(flight, now)) {
      flight.land(Found.of(flight.backup, Source.BACKUP));
    } else if (isNestedIn(leader.caller)) {
      String problem = "The loader of %s reads the key that it is loading, %s";
      String message = problem.formatted(engine.subject, Text.quote(flight.text));
      flight.land(Found.failed(Failure.answer(new IllegalStateException(message)), null));
    } else {
      leader.joinedBy(caller);
      leader.result.thenAccept(found -> share(flight, found));
    }
  }

  /** Gives a flight the result of the one that it joined, or starts it over. */
  private void share(Flight<K, V> flight, Found<V> found) {
    Failure failure = found.failure();
    if (found.isOpen() || found.isUnstored() || (failure != null && !failure.holdsForOthers())) {
      // What cannot be stored cannot be copied, and loading it in turn would only add to the wait.
      flight.loadsAlone = found.isUnstored();
      later(List.of(flight), () -> board(List.of(flight)));
    } else {
      flight.land(found.forAnotherCaller());
    }
  }

  private boolean isNestedIn(Caller other) {
    return other != caller
        && caller.thread() != null
        && caller.thread() == other.thread()
        && !other.isGone();
  }

  /**
   * Asks the shared tier for the records and their leases.
   *
   * @param turn the place that the flights have waited for, if they have
   */
  private void ask(List<Flight<K, V>> flights, @Nullable Turn turn) {
    long sentAt = engine.clock.now();
    List<Op> ops = new ArrayList<>(flights.size());
    for (Flight<K, V> flight : flights) {
      flight.op = request(flight, sentAt);

      ops.add(flight.op);
    }
    engine.shared.execute(ops, () -> later(flights, () -> examine(flights, sentAt, turn)));
  }

  private Op request(Flight<K, V> flight, long now) {
    boolean likelyHit = mode == Mode.LOAD && !flight.peekedInVain && engine.reads.expectsHits();
    if (mode == Mode.PEEK || likelyHit || flight.loadsAlone || mayServeBackup(flight, now)) {
      return Op.peek(engine.name, flight.text);
    }
    long margin =
        switch (mode) {
          case REFRESH -> -engine.lifetimes.refreshLead;
          case LOAD -> engine.lifetimes.served;
          default -> 0;
        };
    Op op =
        Op.readOrLease(
            engine.name, flight.text, Tokens.next(), flight.insists ? Op.ALWAYS : margin);
    op.condition =
        mode == Mode.REFRESH && !flight.isRetry ? Op.Condition.RESTED : Op.Condition.NONE;
    return op;
  }

  private enum Next {
    NOTHING,
    ASK_AGAIN,
    WAIT,
    LOAD
  }

  private void examine(List<Flight<K, V>> flights, long sentAt, @Nullable Turn turn) {
    if (caller.isGone()) {
      engine.abandon(flights);
      return;
    }
    Map<Next, List<Flight<K, V>>> unfinished = null;
    for (Flight<K, V> flight : flights) {
      Next next = examine(flight, requireNonNull(flight.op), sentAt);
      if (next != Next.NOTHING) {
        unfinished = unfinished == null ? new EnumMap<>(Next.class) : unfinished;
        unfinished.computeIfAbsent(next, unused -> new ArrayList<>()).add(flight);
      }
    }
    if (unfinished != null) {
      proceed(unfinished, turn);
    }
  }

  private Next examine(Flight<K, V> flight, Op op, long sentAt) {
    boolean reached = op.status != Op.Status.FAILED;
    Found<V> found = reached ? decode(flight, op, sentAt) : null;
    Entry<V> stored = found == null ? null : found.entry();
    if (found != null && stored != null) {
      if (sentAt < (mode == Mode.REFRESH ? stored.quietUntil : stored.deadline())) {
        engine.reads.noteHit(true);
        answer(flight, found, stored, sentAt >= stored.quietUntil);
        return Next.NOTHING;
      }
      stored.inheritHits(flight.hits);
      keepBackup(flight, stored, stored.deadline(), sentAt);
    } else if (!flight.slot().isLive()) {
      flight.backup = null;
    }
    engine.reads.noteHit(false);
    Entry<V> backup = flight.backup;
    if (backup != null && mayServeBackup(flight, sentAt)) {
      answer(flight, Found.of(backup, Source.BACKUP), backup == stored ? backup : null, true);
      return Next.NOTHING;
    }
    if (mode == Mode.PEEK) {
      // Without a loader an expired entry is a miss, but one that is merely unconfirmed is not.
      boolean usable = !reached && backup != null && sentAt < backup.deadline();
      flight.land(usable ? Found.of(backup, Source.BACKUP) : Found.nothing());
      return Next.NOTHING;
    }
    if (flight.loadsAlone) {
      return Next.LOAD;
    }
    if (op.status != Op.Status.DONE) {
      return withoutStore(flight);
    }
    if (op.token == 0) {
      flight.peekedInVain = true;
      return Next.ASK_AGAIN;
    }
    return op.isLeased() ? Next.LOAD : withoutLease(flight, op);
  }

  /** With no lease to be had, leading the slot keeps this node to one load per key. */
  private Next withoutStore(Flight<K, V> flight) {
    if (flight.slot().elect(flight) == flight) {
      return Next.LOAD;
    }
    return mode == Mode.REFRESH ? defer(flight) : Next.WAIT;
  }

  private Next defer(Flight<K, V> flight) {
    flight.land(Found.nothing());
    return Next.NOTHING;
  }

  private @Nullable Found<V> decode(Flight<K, V> flight, Op op, long sentAt) {
    Found<V> found = engine.values.read(flight.key, op, sentAt);
    if (found == null && op.record != null && op.record.hasBody() && !flight.sawUnreadable) {
      flight.sawUnreadable = true;
      engine.counters.unreadableRecords.increment();
    }
    return found;
  }

  private void answer(
      Flight<K, V> flight, Found<V> found, @Nullable Entry<V> toInstall, boolean due) {
    if (flight.lease() != 0) {
      engine.releaseLeases(List.of(flight), 0);
    }
    if (!due || engine.refresher == null) {
      flight.land(found, toInstall);
      return;
    }
    if (toInstall != null) {
      flight.slot().install(toInstall);
    }
    flight.slot().resign(flight); // Or the refresh would take this read for a load.
    engine.refresher.request(flight.key, flight.text, runner.context());
    flight.land(found);
  }

  private Next withoutLease(Flight<K, V> flight, Op op) {
    boolean leased = op.isLeasedByOther();
    boolean resting = op.record != null && op.record.leasedUntil() > op.storeTime;
    if (mode == Mode.REFRESH && resting) {
      return defer(flight);
    }
    flight.insists = !leased;
    if (!leased) {
      return Next.ASK_AGAIN;
    }
    long lease = requireNonNull(op.record).leaseToken();
    flight.leasesMet += lease == flight.awaitedLease ? 0 : 1;
    flight.awaitedLease = lease;
    flight.loadsAlone = flight.leasesMet > MAX_AWAITED_LOADS;
    return flight.loadsAlone ? Next.LOAD : Next.WAIT;
  }

  private void proceed(Map<Next, List<Flight<K, V>>> unfinished, @Nullable Turn turn) {
    List<Flight<K, V>> again = unfinished.get(Next.ASK_AGAIN);
    List<Flight<K, V>> waiting = unfinished.get(Next.WAIT);
    List<Flight<K, V>> loading = unfinished.get(Next.LOAD);
    if (loading != null && runner.thread() != null && hasSeveralKeys) {
      // Whoever joined the other keys must not wait for this loader, which may be waiting for them.
      runner = engine.detachedCaller();
    }
    if (again != null) {
      ask(again, loading == null ? turn : null);
    }
    if (loading != null) {
      load(loading, turn);
    } else if (again == null && turn != null) {
      turn.leave();
    }
    if (waiting != null) {
      awaitOtherNode(waiting);
    }
  }

  private void load(List<Flight<K, V>> flights, @Nullable Turn awaited) {
    long deadline = startedAt + engine.loadTimeoutMillis;
    Turn turn = awaited != null ? awaited : engine.guard.request(priority(), deadline);
    if (!turn.admission.isDone()) {
      awaitPlace(flights, turn, deadline);
      return;
    }
    turn.admission.whenComplete(
        (admitted, refusal) -> {
          if (refusal == null) {
            new Load<>(engine, caller, requireNonNull(origin), flights, turn, mode == Mode.REFRESH)
                .start(deadline);
          } else {
            engine.fail(flights, Failure.outage(refusal));
          }
        });
  }

  private Priority priority() {
    if (mode == Mode.REFRESH) {
      return Priority.REFRESH;
    }
    return caller.enclosingLoad() != null ? Priority.LOADER : Priority.CALLER;
  }

  /** Gives the leases back, so that a node with room can load the keys, and asks again later. */
  private void awaitPlace(List<Flight<K, V>> flights, Turn turn, long deadline) {
    CompletableFuture<Void> released = engine.releaseLeases(flights, 0);
    Watchdog.Watch watch = engine.node.watchdog.watch(deadline, List::of, turn::giveUp);
    for (Flight<K, V> flight : flights) {
      flight.op = null;
      flight.peekedInVain = true;
      flight.onJoin(
          () -> turn.requestAgain(flight.isAwaitedByLoader() ? Priority.LOADER : Priority.CALLER));
    }
    // Whatever ends the flights without a query must not leave the place taken.
    Flight.allLanded(flights).thenRun(turn::leave);
    turn.admission.whenComplete(
        (admitted, refusal) -> {
          watch.end();
          if (refusal == null) {
            released.thenRun(() -> later(flights, () -> ask(flights, turn)));
          } else {
            engine.fail(flights, Failure.outage(refusal));
          }
        });
  }

  private void awaitOtherNode(List<Flight<K, V>> flights) {
    long waited = engine.clock.now() - startedAt;
    if (waited < engine.loadTimeoutMillis) {
      engine.node.pause(Pauses.after(waited), () -> later(flights, () -> ask(flights, null)));
      return;
    }
    Failure timeout = Failure.outage(engine.timedOut("another node's load"));
    flights.forEach(flight -> flight.land(Found.failed(timeout, flight.backup)));
  }
}
