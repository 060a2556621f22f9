package io.tieredcache.internal.sync;

import io.tieredcache.ManagerStats.Count;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.internal.l2.ShardState.Author;
import io.tieredcache.internal.l2.ShardState.LogEntry;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.sync.Position.Loss;
import io.tieredcache.internal.sync.Recovery.Verdict;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What this node knows of one shard: its position in the log, the changes that the shard lacks, and
 * whether to trust the records. Redis's messages, polls, events and the node's own changes arrive
 * on different threads, and meet under this lock. It does no I/O.
 */
final class Follower {
  private static final Logger log = LoggerFactory.getLogger(TieredCacheManager.class);

  /** After this many ticks, Redis's message about a change that the bus brought is not coming. */
  private static final int MESSAGE_TICKS = 3;

  /** Leaves a message ample room for separators and escapes. */
  private static final int SMALL_ENTRY_CHARS = 2_000;

  final Backlog backlog = new Backlog();

  private final int shard;
  private final Circuit circuit;
  private final LocalState local;
  private final Clock clock;
  private final SyncCounters counters;
  private final SyncSettings settings;
  private final MissedLocks missedLocks;
  private final Position position;
  private final Recovery recovery;
  private final RelayQueue relay;

  private volatile @Nullable ShardState state;
  private volatile long trustedTerm;

  /** The place on the bus before which each event is in Redis or in the backlog. */
  private volatile Bus.@Nullable Cursor readUpTo;

  /** A number that the bus brought first, and whose message from Redis is awaited; or 0. */
  private long awaitedMessage;

  private int ticksAwaited;

  Follower(
      int shard,
      Circuit circuit,
      LocalState local,
      Clock clock,
      MissedLocks missedLocks,
      SyncCounters counters,
      SyncSettings settings) {
    this.shard = shard;
    this.circuit = circuit;
    this.local = local;
    this.clock = clock;
    this.missedLocks = missedLocks;
    this.counters = counters;
    this.settings = settings;
    position = new Position(clock::now);
    recovery = new Recovery(settings.bus() != null);
    relay = new RelayQueue(settings.bus() == null ? 0 : settings.limits().backlogChanges());
  }

  /** Returns what the last poll found, or null before the first. */
  @Nullable ShardState state() {
    return state;
  }

  /** Returns the term whose records this node may use, or 0. */
  long trustedTerm() {
    return trustedTerm;
  }

  /** Returns whether the records of any cache must not be used. */
  boolean isHeldBack() {
    return trustedTerm == 0 || backlog.awaitsReplay();
  }

  Place place() {
    return position.place();
  }

  Place newest() {
    return position.newest();
  }

  /** Takes a log entry that Redis has sent without being asked. A poll fills any gap before it. */
  void onMessage(long term, long number, LogEntry entry) {
    applyMessage(term, number, entry);
    local.sendRefills();
  }

  private synchronized void applyMessage(long term, long number, LogEntry entry) {
    if (term != position.term()) {
      onMessageOfOtherTerm(new Event(shard, term, number, 0, entry.changes()), entry);
    } else if (!position.has(number)) {
      if (term == trustedTerm && !circuit.isOpen() && backlog.size() == 0 && !entry.isSummary()) {
        local.applyAndRefill(entry.changes(), new Place(term, number));
      } else {
        applyToL1(entry, true);
      }
      advance(number, entry);
      counters.add(Count.EVENTS_APPLIED, 1);
    } else if (number == awaitedMessage) {
      awaitedMessage = 0;
    }
  }

  /** The writer counts on this node to know of its change, which the present primary may lack. */
  private void onMessageOfOtherTerm(Event event, LogEntry entry) {
    if (entry.author() == Author.OTHER_NODE && !entry.isSummary() && !circuit.isOpen()) {
      addToBacklog(Backlog.Source.local(event.number()), event, event.changes());
      local.apply(event.changes(), false);
      relay.add(event, clock.now());
    }
  }

  /** Counts a tick, and returns whether Redis has failed to send a change that the bus brought. */
  synchronized boolean hasMissedMessage() {
    boolean missed = awaitedMessage != 0 && ++ticksAwaited >= MESSAGE_TICKS;
    awaitedMessage = missed ? 0 : awaitedMessage;
    return missed;
  }

  /** Removes and returns the changes applied before the time that the bus has never delivered. */
  synchronized List<Event> takeUndelivered(long appliedBefore) {
    // Recovery awaits a lost change's event, and a replay may have started past the writer's.
    return relay.takeAddedBefore(
        position.hasLostChangeMissingFromBus() ? Long.MAX_VALUE : appliedBefore, clock.now());
  }

  /** Takes this node's own changes, which it has applied already. */
  synchronized void onOwnChanges(Event event) {
    if (event.term() == position.term()) {
      position.add(event.number(), true);
    } else {
      // Another primary took them. The next poll tells whether the present one has them.
      addToBacklog(Backlog.Source.local(event.number()), event, event.changes());
    }
  }

  /**
   * Takes an event that this shard numbered, and returns whether it was new to this node. If Redis
   * lacks it, it is in a backlog already.
   */
  synchronized boolean onBusEvent(Event event) {
    boolean isNew = event.term() == position.term() && !position.has(event.number());
    if (isNew) {
      local.apply(event.changes(), true);
      position.add(event.number(), false);
      if (awaitedMessage == 0 && fitsMessage(event)) {
        awaitedMessage = event.number();
        ticksAwaited = 0;
      }
      counters.add(Count.EVENTS_APPLIED, 1);
      if (event.sentAtMillis() != 0) {
        long lag = Math.max(0, System.currentTimeMillis() - event.sentAtMillis());
        counters.add(Count.EVENT_LAG_NANOS, lag * 1_000_000);
      }
    }
    markDelivered(event);
    return isNew;
  }

  /** Redis publishes no large entry, so the lack of its message says nothing about this node. */
  private boolean fitsMessage(Event event) {
    int size = 0;
    for (Change change : event.changes()) {
      size +=
          settings.namespace().length()
              + change.cache().length()
              + String.valueOf(change.key()).length();
    }
    return size < SMALL_ENTRY_CHARS;
  }

  private void markDelivered(Event event) {
    position.onBusEvent(event);
    relay.remove(event, clock.now());
  }

  synchronized void addToBacklog(Backlog.Source source, Event event, List<Change> changes) {
    backlog.add(source, event, changes);
    int limit = settings.limits().backlogChanges();
    if (backlog.size() <= limit) {
      return;
    }
    // While Redis is up, a replay would only overflow the backlog again.
    if (backlog.shrinkTo(limit / 2, circuit.isOpen())) {
      recovery.requestReplay();
    }
    if (backlog.size() > limit / 2) {
      // Not even a clear of each cache fits, so all the records must go.
      trustedTerm = 0;
      recovery.onBacklogDropped();
      backlog.clear();
    }
  }

  /** Hands changes to a follower that no other thread knows of yet. */
  synchronized void shareBacklog(Follower other, Predicate<Change> concernsIt) {
    backlog.copyTo(other.backlog, concernsIt);
    if (recovery.isBacklogDropped()) {
      other.recovery.onBacklogDropped();
    }
  }

  synchronized void keepInBacklog(Predicate<Change> wanted) {
    backlog.keepOnly(wanted);
  }

  /** Takes the reader's place, or null while what it delivers may have a gap. */
  void readUpTo(Bus.@Nullable Cursor place) {
    readUpTo = place;
  }

  synchronized void onBusRecreated() {
    position.onBusRecreated();
    recovery.onBusRecreated();
    backlog.onBusRecreated();
  }

  synchronized void requestReplay() {
    recovery.requestReplay();
  }

  /** Returns the request that a replay begun now will serve, or 0 if there is none. */
  synchronized int beginReplay() {
    return circuit.isOpen() ? 0 : recovery.beginReplay();
  }

  synchronized void replayStarted(int request) {
    recovery.replayStarted(request);
  }

  synchronized void replayEnded(int request, Bus.@Nullable Replay result) {
    if (recovery.replayEnded(request, result)) {
      backlog.replayEnded(result == Bus.Replay.COMPLETE);
    }
  }

  /**
   * Applies what a poll found.
   *
   * @param askedAt when the poll was sent
   */
  void onPoll(ShardState polled, long askedAt) {
    takeState(polled, askedAt);
    if (polled.logStart() < 0) {
      skipLostLog(polled);
    }
    long number = polled.logStart();
    for (LogEntry entry : polled.entries()) {
      apply(++number, entry, polled.hasLocks());
    }
  }

  private synchronized void takeState(ShardState polled, long askedAt) {
    state = polled;
    if (polled.term() == position.term()) {
      return;
    }
    // The new term may lack these changes, and a replay would not find them.
    relay.all().forEach(e -> addToBacklog(Backlog.Source.local(e.number()), e, e.changes()));
    boolean firstContact = position.term() == 0;
    boolean inherited = polled.previousTerm() != 0;
    if (!position.isContinuedBy(polled)) {
      // A node that started without Redis has been filling L1 meanwhile.
      skipLog(polled, !firstContact || circuit.isDegraded());
    }
    if (!firstContact) {
      log.warn(
          "{} {}",
          circuit.subject(),
          inherited ? "has a new primary, or was restarted" : "starts out empty");
    }
    boolean onSameServer = position.isOnSameServer(polled);
    Loss loss = position.enter(polled, askedAt);
    if (firstContact || inherited) {
      recovery.enterInheritedTerm(loss, clock.now());
    } else {
      recovery.enterEpoch(loss, onSameServer);
    }
  }

  private void skipLog(ShardState polled, boolean missedChanges) {
    if (polled.hasLocks()) {
      missedLocks.onSkipped();
    }
    forget(missedChanges);
  }

  private void forget(boolean missedChanges) {
    local.forget(missedChanges);
    if (missedChanges) {
      counters.add(Count.LOCAL_FLUSHES, 1);
    }
  }

  private synchronized void apply(long number, LogEntry entry, boolean hasLocks) {
    if (!position.has(number)) {
      applyToL1(entry, hasLocks);
      advance(number, entry);
      counters.add(Count.REPAIRS, 1);
    }
  }

  private void applyToL1(LogEntry entry, boolean mayHaveLocks) {
    if (entry.isSummary()) {
      if (mayHaveLocks) {
        missedLocks.onSkipped();
      }
      entry.changes().forEach(change -> local.forgetCache(change.cache()));
    } else {
      local.apply(entry.changes(), entry.author() != Author.THIS_NODE);
    }
  }

  private void advance(long number, LogEntry entry) {
    position.add(number, entry.author() != Author.NOBODY);
    if (entry.author() == Author.OTHER_NODE && !entry.isSummary()) {
      relay.add(new Event(shard, position.term(), number, 0, entry.changes()), clock.now());
    }
  }

  /** Makes L1 show every change that this node has applied, without waiting for refills. */
  void endRefills() {
    local.dropReplaced();
  }

  private synchronized void skipLostLog(ShardState polled) {
    if (position.applied() < polled.latest()) {
      skipLog(polled, true);
      position.skipLostEntries(polled.latest());
    }
  }

  synchronized Verdict judge(ShardState polled) {
    Verdict verdict = recovery.judge(polled, position.hasLostChangeMissingFromBus(), clock.now());
    if (verdict == Verdict.TRUST && missedLocks.takeDoubt(shard)) {
      forget(true);
    }
    trustedTerm = verdict == Verdict.TRUST ? polled.term() : 0;
    return verdict;
  }

  synchronized Backlog.Plan plan(ShardState polled, Predicate<Event> isInRedis) {
    Backlog.Plan plan =
        backlog.plan(polled, isInRedis, recovery.mayAdvanceCheckpoint() ? readUpTo : null);
    if (!plan.alreadyInRedis.isEmpty()) {
      position.markChanged();
      // The bus may have delivered these before this node knew of their term.
      plan.alreadyInRedis.forEach(this::markDelivered);
    }
    return plan;
  }

  synchronized void onImported(Backlog.Plan plan) {
    if (backlog.hasChangesOfEarlierStream(plan)) {
      position.onBusRecreated(); // No replay would repeat this import either.
    }
    backlog.imported(plan);
    counters.add(Count.IMPORTS, plan.changes.size());
  }
}
