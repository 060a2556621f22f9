package io.tieredcache.internal.origin;

import io.tieredcache.Health;
import io.tieredcache.internal.runtime.Alarm;
import io.tieredcache.internal.runtime.Clock;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The keys whose backups stay in service because reloading them keeps failing. The circuit breaker
 * does not show them, as it stays closed while other keys load.
 */
public final class FailingKeys {
  private static final int MAX_KEYS = 1_000;
  private static final int ATTEMPTS = 3;

  /** Failures closer than this are one attempt, such as the halves of one bulk refresh. */
  private static final long ATTEMPT_MILLIS = 400;

  /** Longer than the longest back-off, so that only a key that nobody reads is forgotten. */
  static final long FORGET_MILLIS = 60_000;

  private record Streak(int attempts, long failedAt) {}

  private final Clock clock;
  private final Alarm alarm;
  private final Map<String, Streak> streaks = new ConcurrentHashMap<>();

  public FailingKeys(String subject, Clock clock) {
    this.clock = clock;
    this.alarm = new Alarm(Health.Part.ORIGIN, "The refresh of " + subject);
  }

  public void failed(String key) {
    long now = clock.now();
    if (streaks.size() < MAX_KEYS || streaks.containsKey(key)) {
      streaks.merge(
          key,
          new Streak(1, now),
          (last, first) ->
              now - last.failedAt() < ATTEMPT_MILLIS ? last : new Streak(last.attempts() + 1, now));
    }
  }

  /** Forgets a key that has been loaded or changed. */
  public void forget(String key) {
    if (!streaks.isEmpty()) {
      streaks.remove(key);
    }
  }

  public void forgetAll() {
    streaks.clear();
  }

  public synchronized void tick() {
    long now = clock.now();
    streaks.values().removeIf(streak -> now - streak.failedAt() > FORGET_MILLIS);
    long failing = streaks.values().stream().filter(s -> s.attempts() >= ATTEMPTS).count();
    if (failing == 0) {
      alarm.clear();
    } else {
      alarm.raise("keeps failing for " + failing + " key(s), whose backups stay in service");
    }
  }

  public void report(List<Health.Problem> problems) {
    tick();
    alarm.report(problems);
  }
}
