package io.tieredcache.internal.guard;

import static java.util.Comparator.comparingLong;

import com.google.common.util.concurrent.AtomicLongMap;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.failsafe.Bulkhead;
import dev.failsafe.CircuitBreaker;
import dev.failsafe.RateLimiter;
import io.tieredcache.CacheStats.Breaker;
import io.tieredcache.Health;
import io.tieredcache.LoadException;
import io.tieredcache.LoadException.Reason;
import io.tieredcache.internal.util.Alarm;
import io.tieredcache.internal.util.Clock;
import java.time.Duration;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Admits one cache's origin queries: past the bulkhead, the rate limiter and the circuit breaker.
 *
 * <p>Callers go before background refreshes, and each in the order of arrival. But once the oldest
 * has spent half its time on waiting, the newest goes first. Under lasting overload, every query
 * would otherwise start just before its deadline, and none would finish.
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
  private final AtomicLongMap<Reason> refusals = AtomicLongMap.create();
  private final AtomicLong turns = new AtomicLong();

  /** A loader that reads its own cache must not wait for the place that it occupies itself. */
  private final Set<Thread> querying = ConcurrentHashMap.newKeySet();

  // Guarded by this.
  private final NavigableSet<Turn> callers = new TreeSet<>(comparingLong(turn -> turn.number));
  private final NavigableSet<Turn> refreshes = new TreeSet<>(callers.comparator());
  private Reason bottleneck = Reason.TOO_MANY_LOADS;
  private boolean awaitsRate;

  public OriginGuard(String subject, Limits limits, Clock clock) {
    this.subject = subject;
    this.limits = limits;
    this.clock = clock;
    alarm = new Alarm(Health.Part.ORIGIN, "The origin of " + subject);
    bulkhead = Bulkhead.of(limits.concurrent());
    rateLimiter = limits.perSecond() == 0 ? null : rateLimiter(limits.perSecond());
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

  private static RateLimiter<Object> rateLimiter(int perSecond) {
    int burst = (perSecond - 1) / MAX_BURSTS_PER_SECOND + 1;
    return RateLimiter.burstyBuilder(burst, Duration.ofSeconds(burst).dividedBy(perSecond)).build();
  }

  public Breaker breakerState() {
    if (breaker == null || breaker.isClosed()) {
      return Breaker.CLOSED;
    }
    return breaker.getRemainingDelay().isZero() ? Breaker.HALF_OPEN : Breaker.OPEN;
  }

  public long refusals(Reason reason) {
    return refusals.get(reason);
  }

  public void report(List<Health.Problem> problems) {
    alarm.report(problems);
  }

  /** Returns a turn that has yet to {@link Turn#request} its admission. */
  public Turn newTurn(boolean background) {
    return new Turn(background ? refreshes : callers);
  }

  private void dispatch() {
    for (Turn turn = takeNext(); turn != null; turn = takeNext()) {
      turn.admit();
    }
  }

  /** Takes the turn that may go now, with its place. An open breaker lets all go, to be refused. */
  private synchronized @Nullable Turn takeNext() {
    NavigableSet<Turn> queue = callers.isEmpty() ? refreshes : callers;
    if (queue.isEmpty()) {
      return null;
    }
    Turn next = clock.now() > queue.first().halfTime ? queue.last() : queue.first();
    if (breakerState() != Breaker.OPEN) {
      if (!takePermits()) {
        return null;
      }
      next.holdsPlace.set(true);
    }
    queue.remove(next);
    return next;
  }

  private boolean takePermits() {
    if (!bulkhead.tryAcquirePermit()) {
      bottleneck = Reason.TOO_MANY_LOADS;
      return false;
    }
    if (rateLimiter == null || rateLimiter.tryAcquirePermit()) {
      return true;
    }
    bulkhead.releasePermit();
    bottleneck = Reason.RATE_LIMITED;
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

  /** One query's way through the guard. */
  public final class Turn {
    /** Completes when the query may run, or fails with {@link LoadException}. */
    public final CompletableFuture<Void> admission = new CompletableFuture<>();

    private final NavigableSet<Turn> queue;
    private final long number = turns.incrementAndGet();
    private final AtomicBoolean holdsPlace = new AtomicBoolean();
    private final AtomicBoolean decided = new AtomicBoolean();
    private long halfTime;

    private Turn(NavigableSet<Turn> queue) {
      this.queue = queue;
    }

    public void request(long deadline) {
      if (querying.contains(Thread.currentThread())) {
        if (rateLimiter != null) {
          rateLimiter.reservePermit(); // Those in line wait for it instead.
        }
        askBreaker();
      } else if (enqueue(deadline)) {
        dispatch();
      } else {
        giveUp();
      }
    }

    private boolean enqueue(long deadline) {
      synchronized (OriginGuard.this) {
        halfTime = (clock.now() + deadline) / 2;
        return queue.size() < MAX_WAITING && queue.add(this);
      }
    }

    private void admit() {
      if (!holdsPlace.get()) {
        refuse(Reason.CIRCUIT_OPEN);
      } else if (!askBreaker()) {
        freePlace();
      }
    }

    @CanIgnoreReturnValue
    private boolean askBreaker() {
      if (decided.getAndSet(true)) {
        return false;
      }
      if (breaker != null && !breaker.tryAcquirePermit()) {
        fail(Reason.CIRCUIT_OPEN);
        return false;
      }
      admission.complete(null);
      return true;
    }

    /** Refuses the turn if it is still waiting, and tells whether it has been refused. */
    @CanIgnoreReturnValue
    public boolean giveUp() {
      Reason reason;
      synchronized (OriginGuard.this) {
        queue.remove(this);
        reason = bottleneck;
      }
      refuse(reason);
      // Another thread may be deciding, which takes no longer than asking the breaker.
      return admission.handle((admitted, refusal) -> refusal != null).join();
    }

    private void refuse(Reason reason) {
      if (!decided.getAndSet(true)) {
        fail(reason);
      }
    }

    private void fail(Reason reason) {
      String why =
          switch (reason) {
            case CIRCUIT_OPEN ->
                "its circuit breaker is open after " + limits.breakerFailures() + " failed loads";
            case RATE_LIMITED -> "no turn came at maximumLoadsPerSecond = " + limits.perSecond();
            default -> "no turn came at maximumConcurrentLoads = " + limits.concurrent();
          };
      refusals.incrementAndGet(reason);
      admission.completeExceptionally(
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

    /** Gives the query's place in the bulkhead, if it still has one, to the next in line. */
    public void leave() {
      if (freePlace()) {
        dispatch();
      }
    }

    @CanIgnoreReturnValue
    private boolean freePlace() {
      boolean held = holdsPlace.getAndSet(false);
      if (held) {
        bulkhead.releasePermit();
      }
      return held;
    }
  }
}
