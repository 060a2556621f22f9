package io.tieredcache.internal.origin;

import dev.failsafe.CircuitBreaker;
import io.tieredcache.CacheStats.Breaker;
import io.tieredcache.Health;
import io.tieredcache.internal.runtime.Alarm;
import io.tieredcache.internal.runtime.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One cache's circuit breaker. Failures that a single key can explain count as one, so that a bad
 * row neither opens the breaker nor keeps it open.
 */
final class OriginBreaker {

  /** What the breaker says to a query. */
  enum Pass {
    REFUSED,
    GRANTED,
    /** The query repeats the last failed trial, so it leaves the next trial to another key. */
    BESIDE_TRIAL
  }

  private final @Nullable CircuitBreaker<Object> breaker;
  private final Alarm alarm;
  private final Clock clock;

  /** For each failure that has counted since the last success, the keys that could explain it. */
  private final List<Set<String>> suspects = new ArrayList<>();

  private volatile Set<String> lastTrial = Set.of();
  private long failedAt;

  /**
   * Creates a closed breaker.
   *
   * @param failures 0 for one that never opens
   */
  OriginBreaker(String subject, int failures, Duration delay, Clock clock) {
    this.clock = clock;
    alarm = new Alarm(Health.Part.ORIGIN, "The origin of " + subject);
    breaker =
        failures == 0
            ? null
            : CircuitBreaker.builder()
                .withFailureThreshold(failures)
                .withSuccessThreshold(1)
                .withDelay(delay)
                .onOpen(event -> raiseAlarm())
                .onClose(event -> alarm.clear())
                .build();
  }

  Breaker state() {
    if (breaker == null || breaker.isClosed()) {
      return Breaker.CLOSED;
    }
    return breaker.getRemainingDelay().isZero() ? Breaker.HALF_OPEN : Breaker.OPEN;
  }

  synchronized void report(List<Health.Problem> problems) {
    // Only a load closes the breaker, and none may come if other nodes do the loading.
    if (state() == Breaker.HALF_OPEN && clock.now() - failedAt > FailingKeys.FORGET_MILLIS) {
      alarm.clear();
    }
    alarm.report(problems);
  }

  Pass ask(Collection<String> keys) {
    if (state() == Breaker.HALF_OPEN && keys.stream().anyMatch(lastTrial::contains)) {
      return Pass.BESIDE_TRIAL;
    }
    return breaker == null || breaker.tryAcquirePermit() ? Pass.GRANTED : Pass.REFUSED;
  }

  /** Takes the outcome of a query that was let through. */
  synchronized void record(Pass pass, Collection<String> keys, LoadPermit.Outcome outcome) {
    if (breaker == null) {
      return;
    }
    boolean trial = pass == Pass.GRANTED && breaker.isHalfOpen();
    // A trial whose loader reads another key is refused that, and so could never succeed.
    if (outcome == LoadPermit.Outcome.ANSWERED
        || (trial && outcome == LoadPermit.Outcome.REFUSED_INSIDE)) {
      suspects.clear();
      lastTrial = Set.of();
      if (pass == Pass.BESIDE_TRIAL) {
        breaker.close();
      }
      breaker.recordSuccess();
    } else if (pass == Pass.BESIDE_TRIAL && outcome != LoadPermit.Outcome.ABANDONED) {
      // Only keys that were in both queries can still be to blame.
      lastTrial = keys.stream().filter(lastTrial::contains).collect(Collectors.toSet());
      raiseAlarm();
    } else if (trial) {
      lastTrial = Set.copyOf(keys);
      breaker.recordFailure(); // A trial must end one way or the other.
    } else if (outcome != LoadPermit.Outcome.ABANDONED
        && breaker.isClosed()
        && isNewFailure(keys)) {
      breaker.recordFailure();
    }
  }

  private void raiseAlarm() {
    failedAt = clock.now();
    alarm.raise("keeps failing, so its circuit breaker is open");
  }

  private boolean isNewFailure(Collection<String> keys) {
    Set<String> failed = new HashSet<>(keys);
    for (Set<String> earlier : suspects) {
      if (failed.stream().anyMatch(earlier::contains)) {
        earlier.retainAll(failed);
        return false;
      }
    }
    suspects.add(failed);
    return true;
  }
}
