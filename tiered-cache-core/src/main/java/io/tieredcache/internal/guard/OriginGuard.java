package io.tieredcache.internal.guard;

import com.google.common.collect.Iterables;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.failsafe.Bulkhead;
import dev.failsafe.CircuitBreaker;
import dev.failsafe.RateLimiter;
import io.tieredcache.Health;
import io.tieredcache.LoadException;
import io.tieredcache.LoadException.Reason;
import io.tieredcache.internal.util.Alarm;
import io.tieredcache.internal.util.Clock;
import io.tieredcache.internal.util.Millis;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Admits one cache's origin queries: past the bulkhead, the rate limiter and the circuit breaker.
 * At each, callers go before background refreshes.
 */
public final class OriginGuard {
  private static final int MAX_WAITING = 100_000;

  /**
   * The limits.
   *
   * @param perSecond 0 for no limit
   * @param breakerFailures 0 for no breaker
   */
  public record Limits(int concurrent, int perSecond, int breakerFailures, Duration breakerDelay) {}

  /** How an admitted query ended. */
  public enum Outcome {
    SUCCEEDED,
    FAILED,
    /** It says nothing about the origin. */
    ABANDONED
  }

  private final String subject;
  private final Limits limits;
  private final Clock clock;
  private final Alarm alarm;
  private final Bulkhead<Object> bulkhead;
  private final @Nullable RateLimiter<Object> rateLimiter;
  private final @Nullable CircuitBreaker<Object> breaker;
  private final Set<Turn> callers = new LinkedHashSet<>();
  private final Set<Turn> refreshes = new LinkedHashSet<>();

  /** A loader that reads its own cache must not wait for the place that it occupies itself. */
  private final Set<Thread> querying = ConcurrentHashMap.newKeySet();

  public OriginGuard(String subject, Limits limits, Clock clock) {
    this.subject = subject;
    this.limits = limits;
    this.clock = clock;
    alarm = new Alarm(Health.Part.ORIGIN, "The origin of " + subject);
    bulkhead = Bulkhead.of(limits.concurrent());
    rateLimiter =
        limits.perSecond() == 0
            ? null
            : RateLimiter.smoothBuilder(limits.perSecond(), Duration.ofSeconds(1)).build();
    breaker =
        limits.breakerFailures() == 0
            ? null
            : CircuitBreaker.builder()
                .withFailureThreshold(limits.breakerFailures())
                .withSuccessThreshold(1)
                .withDelay(limits.breakerDelay())
                .onOpen(event -> alarm.raise("keeps failing, so its circuit breaker is open"))
                .onClose(event -> alarm.clear())
                .build();
  }

  public boolean isBreakerOpen() {
    return alarm.isRaised();
  }

  public void report(List<Health.Problem> problems) {
    alarm.report(problems);
  }

  /** Returns a turn that has yet to {@link Turn#request} its admission. */
  public Turn newTurn(boolean background) {
    return new Turn(background);
  }

  private void passOn() {
    Turn next;
    synchronized (this) {
      Set<Turn> queue = callers.isEmpty() ? refreshes : callers;
      next = Iterables.getFirst(queue, null);
      if (next == null) {
        bulkhead.releasePermit();
        return;
      }
      queue.remove(next);
    }
    next.enter();
  }

  /** One query's way through the guard. */
  public final class Turn {
    /** Completes when the query may run, or fails with {@link LoadException}. */
    public final CompletableFuture<Void> admission = new CompletableFuture<>();

    private final boolean background;
    private final AtomicBoolean holdsPlace = new AtomicBoolean();
    private volatile Reason waitingFor = Reason.TOO_MANY_LOADS;

    private Turn(boolean background) {
      this.background = background;
    }

    public void request() {
      if (breaker != null && breaker.isOpen() && !breaker.getRemainingDelay().isZero()) {
        refuse(Reason.CIRCUIT_OPEN);
        return;
      }
      if (querying.contains(Thread.currentThread())) {
        awaitRate();
        return;
      }
      boolean placed;
      synchronized (OriginGuard.this) {
        placed = bulkhead.tryAcquirePermit();
        if (!placed && callers.size() < MAX_WAITING) {
          (background ? refreshes : callers).add(this);
          return;
        }
      }
      if (placed) {
        enter();
      } else {
        refuse(Reason.TOO_MANY_LOADS);
      }
    }

    private void enter() {
      holdsPlace.set(true);
      awaitRate();
    }

    /** A refresh reserves nothing, so it only gets the permits that no caller wants. */
    private void awaitRate() {
      waitingFor = Reason.RATE_LIMITED;
      if (rateLimiter == null || admission.isDone()) {
        askBreaker();
      } else if (!background) {
        long wait = Millis.of(rateLimiter.reservePermit());
        if (wait == 0) {
          askBreaker();
        } else {
          clock.after(wait, this::askBreaker);
        }
      } else if (rateLimiter.tryAcquirePermit()) {
        askBreaker();
      } else {
        clock.after(Math.max(1, 1000 / limits.perSecond()), this::awaitRate);
      }
    }

    private void askBreaker() {
      if (admission.isDone() || (breaker != null && !breaker.tryAcquirePermit())) {
        refuse(Reason.CIRCUIT_OPEN);
        // Not on this stack, which refusing a long queue would overflow.
        clock.after(0, this::leave);
      } else if (!admission.complete(null)) {
        record(Outcome.ABANDONED);
        leave();
      }
    }

    /** Refuses the turn if it is still waiting, and tells whether it was. */
    public boolean giveUp() {
      synchronized (OriginGuard.this) {
        (background ? refreshes : callers).remove(this);
      }
      return refuse(waitingFor);
    }

    @CanIgnoreReturnValue
    private boolean refuse(Reason reason) {
      String why =
          switch (reason) {
            case CIRCUIT_OPEN ->
                "its circuit breaker is open after " + limits.breakerFailures() + " failed loads";
            case RATE_LIMITED -> "no turn came at maximumLoadsPerSecond = " + limits.perSecond();
            default -> "no turn came at maximumConcurrentLoads = " + limits.concurrent();
          };
      return admission.completeExceptionally(
          new LoadException(reason, "A load for " + subject + " was refused: " + why, null));
    }

    /** Runs the query on this thread. */
    public void run(Runnable query) {
      boolean outermost = querying.add(Thread.currentThread());
      try {
        query.run();
      } finally {
        if (outermost) {
          querying.remove(Thread.currentThread());
        }
      }
    }

    /** Tells the breaker how an admitted query ended. Call it once. */
    public void record(Outcome outcome) {
      if (breaker == null) {
        return;
      }
      if (outcome == Outcome.SUCCEEDED) {
        breaker.recordSuccess();
      } else if (outcome == Outcome.FAILED || breaker.isHalfOpen()) {
        breaker.recordFailure(); // A trial must end one way or the other.
      }
    }

    /** Frees the query's place in the bulkhead. */
    public void leave() {
      if (holdsPlace.compareAndSet(true, false)) {
        passOn();
      }
    }
  }
}
