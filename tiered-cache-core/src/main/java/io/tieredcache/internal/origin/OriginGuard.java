package io.tieredcache.internal.origin;

import com.google.common.util.concurrent.AtomicLongMap;
import dev.failsafe.RateLimiter;
import io.tieredcache.CacheStats.Breaker;
import io.tieredcache.Health;
import io.tieredcache.LoadException;
import io.tieredcache.LoadException.Reason;
import io.tieredcache.internal.origin.Turn.Priority;
import io.tieredcache.internal.origin.Turn.State;
import io.tieredcache.internal.runtime.Clock;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Admits one cache's origin queries, within its limits on their number and rate.
 *
 * <p>A loader that waits for a read of any cache leaves the origin idle. Its place then serves the
 * queries that loaders wait for, and no others. So loaders that read other keys cannot deadlock,
 * and the limit still holds. {@link StallRelief} covers the reads that cannot be traced to their
 * loader.
 */
public final class OriginGuard {
  private static final int MAX_WAITING = 100_000;

  /** Timers cannot release permits one by one at a high rate, so they come in small bursts. */
  private static final int MAX_BURSTS_PER_SECOND = 100;

  /**
   * The limits.
   *
   * @param perSecond 0 for no limit
   * @param breakerFailures 0 for no breaker
   */
  public record Limits(
      int concurrent,
      int perSecond,
      long timeoutMillis,
      int breakerFailures,
      Duration breakerDelay) {}

  final OriginBreaker breaker;

  private final String subject;
  private final Limits limits;
  private final Clock clock;
  private final @Nullable RateLimiter<Object> rateLimiter;
  private final AtomicLongMap<Reason> refusals = AtomicLongMap.create();

  // Guarded by this.
  private final WaitingLine line = new WaitingLine();
  private final Set<Turn> holders = new LinkedHashSet<>();
  private final StallRelief relief;
  private int holdersAwaitingReads;
  private int lentPlaces;
  private Reason bottleneck = Reason.TOO_MANY_LOADS;
  private boolean awaitsRate;

  public OriginGuard(String subject, Limits limits, Clock clock) {
    this.subject = subject;
    this.limits = limits;
    this.clock = clock;
    breaker = new OriginBreaker(subject, limits.breakerFailures(), limits.breakerDelay());
    relief = new StallRelief(limits.concurrent(), limits.timeoutMillis());
    rateLimiter = limits.perSecond() == 0 ? null : rateLimiter(limits.perSecond());
  }

  private static RateLimiter<Object> rateLimiter(int perSecond) {
    int burst = (perSecond - 1) / MAX_BURSTS_PER_SECOND + 1;
    return RateLimiter.burstyBuilder(burst, Duration.ofSeconds(burst).dividedBy(perSecond)).build();
  }

  public Breaker breakerState() {
    return breaker.state();
  }

  public long refusals(Reason reason) {
    return refusals.get(reason);
  }

  public void report(List<Health.Problem> problems) {
    breaker.report(problems);
  }

  /** Lines a query up. Its admission is done on return, unless it has to wait. */
  public Turn request(Priority priority, long deadline) {
    long now = clock.now();
    Turn turn = new Turn(this, priority, (now + deadline) / 2);
    Runnable decision = null;
    synchronized (this) {
      if (line.size() == 0) {
        decision = decide(turn, now);
      } else if (line.size() >= MAX_WAITING && priority != Priority.LOADER) {
        decision = refuse(turn, bottleneck);
      }
      if (decision == null) {
        line.add(turn);
      }
    }
    if (decision == null) {
      dispatch();
    } else {
      decision.run();
    }
    return turn;
  }

  /** Announces each decision outside the lock, since the caller's next step hangs on it. */
  private void dispatch() {
    for (Runnable decision = decideNext(); decision != null; decision = decideNext()) {
      decision.run();
    }
  }

  private synchronized @Nullable Runnable decideNext() {
    if (line.size() == 0) {
      lentPlaces = 0;
      return null;
    }
    long now = clock.now();
    Turn next = line.next(now, relief.prefersNewest());
    return next == null ? null : decide(next, now);
  }

  /** Admits or refuses a turn, and returns what tells it so. Null means that it must wait. */
  private @Nullable Runnable decide(Turn turn, long now) {
    if (breaker.state() == Breaker.OPEN) {
      return refuse(turn, Reason.CIRCUIT_OPEN);
    }
    int taken = holders.size() - (turn.priority == Priority.LOADER ? holdersAwaitingReads : 0);
    if (taken >= limits.concurrent() && lentPlaces == 0) {
      bottleneck = Reason.TOO_MANY_LOADS;
      return null;
    }
    if (!takeRatePermit()) {
      bottleneck = Reason.RATE_LIMITED;
      return null;
    }
    lentPlaces = Math.max(0, lentPlaces - 1);
    line.remove(turn);
    holders.add(turn);
    turn.state = State.HOLDS_PLACE;
    turn.admittedAt = now;
    relief.onAdmission(now, line.hasCallers());
    return () -> turn.admission.complete(null);
  }

  private Runnable refuse(Turn turn, Reason reason) {
    line.remove(turn);
    turn.state = State.ENDED;
    return () -> turn.admission.completeExceptionally(refusal(reason));
  }

  private boolean takeRatePermit() {
    if (rateLimiter == null || rateLimiter.tryAcquirePermit()) {
      return true;
    }
    if (!awaitsRate) {
      awaitsRate = true;
      clock.after(Math.max(1, rateLimiter.getConfig().getPeriod().toMillis() / 4), this::retryRate);
    }
    return false;
  }

  private void retryRate() {
    synchronized (this) {
      awaitsRate = false;
    }
    dispatch();
  }

  LoadException refusal(Reason reason) {
    String why =
        switch (reason) {
          case CIRCUIT_OPEN ->
              "its circuit breaker is open after " + limits.breakerFailures() + " failed loads";
          case RATE_LIMITED -> "no turn came at maximumLoadsPerSecond = " + limits.perSecond();
          default -> "no turn came at maximumConcurrentLoads = " + limits.concurrent();
        };
    refusals.incrementAndGet(reason);
    return new LoadException(reason, "A load for " + subject + " was refused: " + why, null);
  }

  void promote(Turn turn, Priority needed) {
    synchronized (this) {
      if (turn.state != State.WAITING) {
        return;
      }
      line.remove(turn);
      turn.priority = needed.compareTo(turn.priority) < 0 ? needed : turn.priority;
      line.add(turn);
    }
    dispatch();
  }

  void giveUp(Turn turn) {
    Runnable decision;
    synchronized (this) {
      if (turn.state != State.WAITING) {
        return;
      }
      decision = refuse(turn, bottleneck);
    }
    decision.run();
  }

  void addPendingReads(Turn turn, int count) {
    synchronized (this) {
      int before = Integer.signum(turn.pendingReads);
      turn.pendingReads += count;
      if (turn.state == State.HOLDS_PLACE) {
        holdersAwaitingReads += Integer.signum(turn.pendingReads) - before;
      }
    }
    dispatch();
  }

  void leave(Turn turn, boolean answered) {
    synchronized (this) {
      if (turn.state == State.HOLDS_PLACE) {
        holders.remove(turn);
        holdersAwaitingReads -= Integer.signum(turn.pendingReads);
      } else if (turn.state == State.LENT_PLACE) {
        relief.onLenderEnded();
      } else {
        return;
      }
      turn.state = State.ENDED;
      if (answered) {
        long now = clock.now();
        relief.onAnswer(now, now - turn.admittedAt);
      }
      if (line.size() == 0) {
        return;
      }
    }
    dispatch();
  }

  /** Looks for a stall. */
  public void tick() {
    synchronized (this) {
      if (!line.hasCallers() || bottleneck != Reason.TOO_MANY_LOADS) {
        return;
      }
      for (Turn lender : relief.chooseLenders(clock.now(), holders, line.size())) {
        holders.remove(lender);
        lender.state = State.LENT_PLACE;
        lentPlaces++;
      }
    }
    dispatch();
  }
}
