package io.tieredcache.internal.sync;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.Health;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.internal.store.LoggedStore;
import io.tieredcache.internal.store.ShardState;
import io.tieredcache.internal.store.ShardState.Author;
import io.tieredcache.internal.store.ShardState.LogEntry;
import io.tieredcache.internal.store.SharedTier.Place;
import io.tieredcache.internal.sync.Recovery.Verdict;
import io.tieredcache.internal.util.Alarm;
import io.tieredcache.internal.util.Futures;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows one shard. A round polls it, applies what the node lacks from the log, decides whether to
 * trust the records, and imports what the shard lacks from the backlog.
 *
 * <p>It is also the shard's circuit breaker: a failed request opens it, rounds probe, and a round
 * that succeeds closes it. So nothing is read before the node knows what happened meanwhile.
 */
final class Follower {
  private static final long POLL_MILLIS = 500;
  private static final long CHECKPOINT_MILLIS = 2_000;
  private static final int SPARE_IMPORTS = 3;
  private static final Logger log = LoggerFactory.getLogger(TieredCacheManager.class);

  final int shard;
  final Backlog backlog = new Backlog();
  final Rounds rounds = new Rounds(() -> new Round().run());
  final Alarm alarm;

  private final SyncContext context;
  private final Position position = new Position();
  private final Recovery recovery;
  private final Repeater repeater;
  private final Sweeper sweeper;
  private final AtomicBoolean doubtsServer = new AtomicBoolean();

  private volatile @Nullable ShardState state;
  private volatile @Nullable StoreException outage;
  private volatile long trustedTerm;
  private volatile long confirmedAt;
  private volatile long roundAt;

  Follower(int shard, SyncContext context) {
    this.shard = shard;
    this.context = context;
    String part = context.store.shards() > 1 ? "Redis shard " + shard : "Redis";
    alarm = new Alarm(Health.Part.REDIS, part + " of " + context.subject);
    recovery = new Recovery(context.settings.bus() != null);
    repeater = new Repeater(this, context);
    sweeper = new Sweeper(shard, context);
    outage = new StoreException(alarm.subject() + " has not been reached yet", null);
  }

  @Nullable ShardState state() {
    return state;
  }

  /** Returns why the shard counts as down, or null if it does not. */
  @Nullable StoreException outage() {
    return outage;
  }

  long trustedTerm() {
    return trustedTerm;
  }

  long confirmedAt() {
    return confirmedAt;
  }

  Place place() {
    return position.place();
  }

  StoreException heldBack() {
    return new StoreException(
        alarm.subject() + " is held back until changes that it may lack are replayed", null);
  }

  void tick() {
    boolean due =
        outage != null || trustedTerm == 0 || context.clock.now() - roundAt >= POLL_MILLIS;
    if (due && !rounds.isRunning()) {
      rounds.request();
    }
  }

  void failed(Throwable failure) {
    doubtsServer.set(true);
    outage = describe(failure);
    if (!context.closed) {
      alarm.raise("is unavailable: " + failure.getMessage());
    }
  }

  StoreException describe(Throwable failure) {
    return new StoreException(
        alarm.subject() + " is unavailable: " + failure.getMessage(), failure);
  }

  /** Takes an event from the bus, after any backlog has. */
  synchronized void heard(Event event) {
    if (event.term() == position.term() && !position.has(event.number())) {
      context.replica.apply(event.changes(), true);
      position.add(event.number(), false);
      context.eventsApplied.increment();
      if (event.sentAtMillis() != 0) {
        context.eventLagMillis.add(Math.max(0, System.currentTimeMillis() - event.sentAtMillis()));
      }
    }
    position.heard(event);
  }

  /** Takes this node's own changes, which it has applied already. */
  synchronized void wrote(Event event) {
    if (event.term() == position.term()) {
      position.wrote(event.number(), context.clock.now());
    } else {
      // Another primary took them. The next poll tells whether the present one has them.
      owe(Backlog.Source.local(event.number()), event, event.changes());
    }
  }

  synchronized void owe(Backlog.Source source, Event event, List<Change> changes) {
    if (backlog.size() + changes.size() > Backlog.MAX_CHANGES) {
      trustedTerm = 0;
      recovery.backlogOverflowed();
      backlog.clear();
    }
    backlog.add(source, event, changes);
  }

  synchronized void needReplay() {
    recovery.needReplay();
  }

  synchronized int beginReplay() {
    return outage == null ? recovery.beginReplay() : 0;
  }

  synchronized void replayStarted(int need) {
    recovery.replayStarted(need);
  }

  synchronized void replayEnded(int need, Bus.@Nullable Replay result) {
    recovery.replayEnded(need, result);
  }

  private synchronized void enterTerm(ShardState polled, long askedAt) {
    boolean firstContact = position.term() == 0;
    if (!position.isContinuedBy(polled)) {
      // A node that started without Redis has been filling L1 meanwhile.
      forget(!firstContact || alarm.isRaised());
    }
    if (!firstContact) {
      log.warn(
          "{} {}",
          alarm.subject(),
          polled.previousTerm() != 0 ? "has a new primary, or was restarted" : "starts out empty");
    }
    recovery.enterTerm(polled, firstContact, position.enter(polled, askedAt), context.clock.now());
  }

  private void forget(boolean missedChanges) {
    context.replica.forget(missedChanges);
    if (missedChanges) {
      context.localFlushes.increment();
    }
  }

  private synchronized void apply(long number, LogEntry entry) {
    if (!position.has(number)) {
      context.replica.apply(entry.changes(), entry.author() != Author.THIS_NODE);
      position.add(number, entry.author() != Author.NOBODY);
      context.repairs.increment();
    }
  }

  private synchronized void skipLostLog(ShardState polled) {
    if (position.applied() < polled.latest()) {
      forget(true);
      position.giveUpOn(polled.latest());
    }
  }

  private synchronized Verdict judge(ShardState polled) {
    Verdict verdict = recovery.judge(polled, position.knowsOfUntoldLoss(), context.clock.now());
    trustedTerm = verdict == Verdict.TRUST ? polled.term() : 0;
    return verdict;
  }

  private synchronized Backlog.Plan plan(ShardState polled) {
    Backlog.Plan plan =
        backlog.plan(
            polled, context::isHeld, recovery.mayAdvanceCheckpoint() ? context.heardUpTo : null);
    // Some were heard before this node knew of their term.
    plan.held.forEach(position::heard);
    return plan;
  }

  private synchronized void imported(Backlog.Plan plan) {
    backlog.imported(plan);
    context.imports.add(plan.changes.size());
    repeater.repeatLater(plan.heard);
  }

  /** One round. Each step is one request, and starts the next. */
  private final class Round {
    /** Bounded, so that a steady stream of imports cannot keep callers of sync() waiting. */
    private int importsLeft = 2 * backlog.size() / LoggedStore.MAX_BATCH + SPARE_IMPORTS;

    private @Nullable ShardState goal;
    private long goalPolledAt;

    CompletableFuture<Void> run() {
      roundAt = context.clock.now();
      return poll()
          .whenComplete(
              (ignored, failure) -> {
                if (failure != null) {
                  failed(Futures.unwrap(failure));
                  return;
                }
                outage = null;
                if (trustedTerm != 0) {
                  alarm.clear();
                } else {
                  alarm.raiseQuietly("is held back until changes that it may lack are replayed");
                }
                context.afterRound.run();
              });
    }

    private CompletableFuture<Void> poll() {
      long sentAt = context.clock.now();
      return context
          .store
          .poll(shard, place(), doubtsServer.getAndSet(false))
          .thenCompose(
              polled ->
                  polled.entries().size() <= 1
                      ? follow(polled, sentAt)
                      : completedFuture(polled)
                          .thenComposeAsync(later -> follow(later, sentAt), context.background));
    }

    private CompletableFuture<Void> follow(ShardState polled, long sentAt) {
      boolean newTerm = polled.term() != place().term();
      state = polled;
      if (newTerm) {
        enterTerm(polled, sentAt);
      }
      if (polled.logStart() < 0) {
        skipLostLog(polled);
      }
      long number = polled.logStart();
      for (LogEntry entry : polled.entries()) {
        apply(++number, entry);
      }
      if (goal == null || newTerm) {
        goal = polled;
        goalPolledAt = sentAt;
      }
      if (place().number() < goal.latest()) {
        return poll();
      }
      goal = null;
      confirmedAt = goalPolledAt;
      if (polled.sweepDue()) {
        sweeper.start();
      }
      return recover(polled);
    }

    private CompletableFuture<Void> recover(ShardState polled) {
      Verdict verdict = judge(polled);
      if (verdict == Verdict.RESET) {
        log.warn(
            "{} may lack changes that cannot be replayed, so its records are discarded",
            alarm.subject());
        return context.store.reset(shard, polled.term()).thenCompose(ignored -> poll());
      }
      Backlog.Plan plan = plan(polled);
      boolean verifies = verdict == Verdict.TRUST && !polled.verified() && plan.takesAll;
      boolean checkpointDue =
          !plan.checkpoint.equals(polled.checkpoint())
              && (polled.checkpoint().isEmpty()
                  || polled.checkpointAgeMillis() >= CHECKPOINT_MILLIS);
      if ((plan.changes.isEmpty() && !verifies && !checkpointDue) || importsLeft-- == 0) {
        return Futures.done();
      }
      return context
          .store
          .importChanges(shard, polled, plan.changes, plan.checkpoint, verifies)
          .thenCompose(
              accepted -> {
                if (accepted) {
                  imported(plan);
                }
                return plan.changes.isEmpty() ? Futures.done() : poll();
              });
    }
  }
}
