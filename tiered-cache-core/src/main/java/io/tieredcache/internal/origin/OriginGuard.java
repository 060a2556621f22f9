package io.tieredcache.internal.origin;

import com.google.common.util.concurrent.AtomicLongMap;
import dev.failsafe.RateLimiter;
import io.tieredcache.CacheStats.Breaker;
import io.tieredcache.Health;
import io.tieredcache.LoadException;
import io.tieredcache.LoadException.Reason;
import io.tieredcache.internal.origin.LoadPermit.Priority;
import io.tieredcache.internal.origin.LoadPermit.State;
import io.tieredcache.internal.runtime.Clock;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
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

  /** Timers cannot start queries one by one at a high rate, so they start in small bursts. */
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
      Duration breakerDelay,
      Predicate<? super Throwable> isOutage) {}

  public final Limits limits;
  public final OutageRule outageRule;
  public final FailingKeys failingKeys;
  final OriginBreaker breaker;

  private final String subject;

  private final Clock clock;
  private final @Nullable RateLimiter<Object> rateLimiter;
  private final AtomicLongMap<Reason> refusals = AtomicLongMap.create();

  // Guarded by this.
  private final WaitingLine line = new WaitingLine();
  private final Set<LoadPermit> holders = new LinkedHashSet<>();
  private final StallRelief relief;
  private int holdersAwaitingReads;
  private int lentPlaces;
  private Reason bottleneck = Reason.TOO_MANY_LOADS;
  private boolean awaitsRate;

  public OriginGuard(String subject, Limits limits, Clock clock) {
    this.subject = subject;
    this.limits = limits;
    this.clock = clock;
    outageRule = new OutageRule(subject, limits.isOutage());
    failingKeys = new FailingKeys(subject, clock);
    breaker = new OriginBreaker(subject, limits.breakerFailures(), limits.breakerDelay(), clock);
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
    failingKeys.report(problems);
  }

  /** Returns a permit for a query. It is granted or refused on return, unless it has to wait. */
  public LoadPermit request(Priority priority, long deadline) {
    long now = clock.now();
    LoadPermit permit = new LoadPermit(this, priority, (now + deadline) / 2);
    Runnable decision = null;
    synchronized (this) {
      if (line.size() == 0) {
        decision = decide(permit, now);
      } else if (line.size() >= MAX_WAITING && priority != Priority.LOADER) {
        decision = refuse(permit, bottleneck);
      }
      if (decision == null) {
        line.add(permit);
      }
    }
    if (decision == null) {
      dispatch();
    } else {
      decision.run();
    }
    return permit;
  }

  /** Announces each decision outside the lock, since that runs the caller's next step. */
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
    LoadPermit next = line.next(now, relief.prefersNewest());
    return next == null ? null : decide(next, now);
  }

  /** Admits or refuses a permit, and returns what tells it so. Null means that it must wait. */
  private @Nullable Runnable decide(LoadPermit permit, long now) {
    if (breaker.state() == Breaker.OPEN) {
      return refuse(permit, Reason.CIRCUIT_OPEN);
    }
    int taken = holders.size() - (permit.priority == Priority.LOADER ? holdersAwaitingReads : 0);
    if (taken >= limits.concurrent() && lentPlaces == 0) {
      bottleneck = Reason.TOO_MANY_LOADS;
      return null;
    }
    if (!takeRatePermit()) {
      bottleneck = Reason.RATE_LIMITED;
      return null;
    }
    lentPlaces = Math.max(0, lentPlaces - 1);
    line.remove(permit);
    holders.add(permit);
    permit.state = State.HOLDS_PLACE;
    permit.admittedAt = now;
    relief.onAdmission(now, line.hasCallers());
    return () -> permit.granted.complete(null);
  }

  private Runnable refuse(LoadPermit permit, Reason reason) {
    line.remove(permit);
    permit.state = State.ENDED;
    return () -> permit.granted.completeExceptionally(refusal(reason));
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

  /** Notes that one more reader depends on a permit. */
  public void promote(LoadPermit permit, Priority needed) {
    synchronized (this) {
      if (permit.state != State.WAITING) {
        return;
      }
      line.remove(permit);
      permit.priority = needed.compareTo(permit.priority) < 0 ? needed : permit.priority;
      line.add(permit);
    }
    dispatch();
  }

  /** Refuses a permit if it is still waiting. */
  public void giveUp(LoadPermit permit) {
    Runnable decision;
    synchronized (this) {
      if (permit.state != State.WAITING) {
        return;
      }
      decision = refuse(permit, bottleneck);
    }
    decision.run();
  }

  void addPendingReads(LoadPermit permit, int count) {
    synchronized (this) {
      int before = Integer.signum(permit.pendingReads);
      permit.pendingReads += count;
      if (permit.state == State.HOLDS_PLACE) {
        holdersAwaitingReads += Integer.signum(permit.pendingReads) - before;
      }
    }
    // The end of a read frees no place, and may itself come from a refusal in a dispatch.
    if (count > 0) {
      dispatch();
    }
  }

  void leave(LoadPermit permit, boolean answered) {
    synchronized (this) {
      if (permit.state == State.HOLDS_PLACE) {
        holders.remove(permit);
        holdersAwaitingReads -= Integer.signum(permit.pendingReads);
      } else if (permit.state == State.LENT_PLACE) {
        relief.onLenderEnded();
      } else {
        return;
      }
      permit.state = State.ENDED;
      if (answered) {
        long now = clock.now();
        relief.onAnswer(now, now - permit.admittedAt);
      }
      if (line.size() == 0) {
        return;
      }
    }
    dispatch();
  }

  /** Reviews the failing keys, and looks for a stall. */
  public void tick() {
    failingKeys.tick();
    synchronized (this) {
      if (!line.hasCallers() || bottleneck != Reason.TOO_MANY_LOADS) {
        return;
      }
      for (LoadPermit lender : relief.chooseLenders(clock.now(), holders, line.size())) {
        holders.remove(lender);
        lender.state = State.LENT_PLACE;
        lentPlaces++;
      }
    }
    dispatch();
  }
}
