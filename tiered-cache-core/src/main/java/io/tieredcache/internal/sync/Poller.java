package io.tieredcache.internal.sync;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.internal.l2.ChangeLog;
import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.sync.Recovery.Verdict;
import io.tieredcache.spi.Event;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one shard's rounds. A round polls the shard, applies what the node lacks from the log,
 * decides whether to trust the records, and imports what the shard lacks from the backlog.
 */
final class Poller {
  private static final long POLL_MILLIS = 500;
  private static final long CHECKPOINT_MILLIS = 2_000;
  private static final long OVERDUE_MILLIS = 1_000;
  private static final int SPARE_IMPORTS = 3;

  /** How many polls of a round may find another term, or nothing new, before it fails. */
  private static final int MAX_POLLS_WITHOUT_PROGRESS = 8;

  /** After this many ticks without a poll's answer, Redis counts as silent. */
  private static final int SILENT_TICKS = 3;

  private static final Logger log = LoggerFactory.getLogger(TieredCacheManager.class);

  /** What a round needs from the rest of the node. */
  interface Listener {
    /** Returns whether this site's Redis had the event's changes when it was last polled. */
    boolean isInRedis(Event event);

    void beforeNewTerm(int shard);

    void afterRound();
  }

  private final int shard;
  private final ChangeLog changeLog;
  private final Circuit circuit;
  private final Follower follower;
  private final ImportRepeater repeater;
  private final Clock clock;
  private final Executor background;
  private final Listener listener;
  private final RoundScheduler rounds = new RoundScheduler(() -> new Round().run());

  private volatile long roundAt;
  private volatile long askedAt;
  private volatile long confirmedAt;
  private volatile long silentAt;
  private volatile boolean closing;

  // Used by the ticks alone.
  private long awaitedPoll;
  private int ticksWaited;

  Poller(
      int shard,
      ChangeLog changeLog,
      Circuit circuit,
      Follower follower,
      ImportRepeater repeater,
      Clock clock,
      Executor background,
      Listener listener) {
    this.shard = shard;
    this.changeLog = changeLog;
    this.circuit = circuit;
    this.follower = follower;
    this.repeater = repeater;
    this.clock = clock;
    this.background = background;
    this.listener = listener;
  }

  /** Returns when the last poll was sent whose changes this node has all applied. */
  long confirmedAt() {
    return confirmedAt;
  }

  /** Returns the last moment at which this node was awake, and Redis did not answer it. */
  long silentAt() {
    return silentAt;
  }

  /** Returns whether the shard is down, or has confirmed nothing for a second. */
  boolean isOverdue() {
    return circuit.isOpen() || clock.now() - confirmedAt > OVERDUE_MILLIS;
  }

  /** Completes with a round that starts after the call. */
  @CanIgnoreReturnValue
  CompletableFuture<Void> requestRound() {
    return rounds.request();
  }

  /** Runs a round that moves the checkpoint even if that is not due yet. */
  CompletableFuture<Void> requestLastRound() {
    closing = true;
    return rounds.request();
  }

  void tick() {
    if (rounds.isRunning()) {
      countSilence();
    } else if (circuit.isOpen() || follower.isHeldBack() || clock.now() - roundAt >= POLL_MILLIS) {
      rounds.request();
    }
  }

  /** Counts ticks and not time, since a pause of this JVM says nothing about Redis. */
  private void countSilence() {
    long poll = askedAt;
    ticksWaited = poll == awaitedPoll ? ticksWaited + 1 : 1;
    awaitedPoll = poll;
    if (ticksWaited >= SILENT_TICKS) {
      // The bus now confirms L1, and it does not repeat a change that a message has brought.
      follower.endRefills();
      silentAt = poll + (ticksWaited - 1) * Clock.TICK_MILLIS;
    }
  }

  private void importAgain(Event event) {
    follower.addToBacklog(Backlog.Source.local(event.number()), event, event.changes());
    rounds.request();
  }

  /** One round. Each step is one request, and starts the next. */
  private final class Round {
    /** Bounded, so that a steady stream of imports cannot keep callers of sync() waiting. */
    private int importsLeft = 2 * follower.backlog.size() / Store.MAX_BATCH + SPARE_IMPORTS;

    private int pollsWithoutProgress;

    /** The poll up to whose latest number the node is catching up. */
    private @Nullable ShardState target;

    private long targetPolledAt;

    /**
     * An import stays in the backlog until the node has applied its number, and so would notice if
     * a failover lost it.
     */
    private Backlog.@Nullable Plan lastImport;

    CompletableFuture<Void> run() {
      roundAt = clock.now();
      return poll()
          .whenComplete(
              (ignored, failure) -> {
                if (failure != null) {
                  follower.endRefills();
                  silentAt = Math.max(silentAt, askedAt);
                  circuit.open(Futures.unwrap(failure));
                } else {
                  circuit.close(follower.isHeldBack());
                }
                listener.afterRound();
              });
    }

    private CompletableFuture<Void> poll() {
      long sentAt = clock.now();
      askedAt = sentAt;
      return changeLog
          .poll(shard, follower.place())
          .thenCompose(
              // Applying many entries would hold up the I/O thread.
              polled ->
                  polled.entries().size() <= 1
                      ? follow(polled, sentAt)
                      : completedFuture(polled)
                          .thenComposeAsync(later -> follow(later, sentAt), background));
    }

    private CompletableFuture<Void> pollWithoutProgress() {
      return ++pollsWithoutProgress > MAX_POLLS_WITHOUT_PROGRESS
          ? failedFuture(new StoreException("its address keeps leading to other servers", null))
          : poll();
    }

    private CompletableFuture<Void> follow(ShardState polled, long sentAt) {
      boolean newTerm = polled.term() != follower.place().term();
      if (newTerm) {
        lastImport = null;
        listener.beforeNewTerm(shard);
      }
      follower.onPoll(polled, sentAt);
      if (target == null || newTerm) {
        target = polled;
        targetPolledAt = sentAt;
      }
      if (follower.place().number() < target.latest()) {
        return newTerm || polled.entries().isEmpty() ? pollWithoutProgress() : poll();
      }
      target = null;
      follower.endRefills();
      confirmedAt = targetPolledAt;
      if (lastImport != null) {
        follower.onImported(lastImport);
        lastImport = null;
      }
      return repairShard(polled);
    }

    private CompletableFuture<Void> repairShard(ShardState polled) {
      Verdict verdict = follower.judge(polled);
      if (verdict == Verdict.RESET) {
        log.warn(
            "{} may lack changes that cannot be replayed, so its records are discarded",
            circuit.subject());
        return changeLog.reset(shard, polled.term()).thenCompose(ignored -> pollWithoutProgress());
      }
      Backlog.Plan plan = follower.plan(polled, listener::isInRedis);
      boolean verifies = verdict == Verdict.TRUST && !polled.verified() && plan.takesAll;
      if ((plan.changes.isEmpty() && !verifies && !isCheckpointDue(polled, plan))
          || importsLeft-- == 0) {
        return Futures.done();
      }
      return changeLog
          .importChanges(shard, polled, plan.changes, plan.checkpoint, verifies)
          .thenCompose(
              accepted -> {
                if (accepted) {
                  lastImport = plan;
                  repeater.repeatLater(plan.foreign, Poller.this::importAgain);
                }
                boolean triesAgain = closing && !accepted;
                return plan.changes.isEmpty() && !triesAgain ? Futures.done() : poll();
              });
    }

    private boolean isCheckpointDue(ShardState polled, Backlog.Plan plan) {
      return !plan.checkpoint.equals(polled.checkpoint())
          && (closing
              || polled.checkpoint().isEmpty()
              || polled.checkpointAgeMillis() >= CHECKPOINT_MILLIS);
    }
  }
}
