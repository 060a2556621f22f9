package io.tieredcache.internal.sync;

import io.tieredcache.Health;
import io.tieredcache.internal.runtime.Alarm;
import java.util.List;
import java.util.function.LongSupplier;

/** Reports that Redis refuses this node's values for want of memory. */
final class MemoryAlarm {
  /** A node that only reads what others store never learns that there is room again. */
  private static final long FORGET_MILLIS = 60_000;

  private final Alarm alarm;
  private final LongSupplier clock;
  private volatile long refusedAt;

  MemoryAlarm(String subject, LongSupplier clock) {
    this.alarm = new Alarm(Health.Part.REDIS_MEMORY, "The memory of Redis for " + subject);
    this.clock = clock;
  }

  void onRefused() {
    refusedAt = clock.getAsLong();
    if (!alarm.isRaised()) {
      alarm.raise("is full, so nothing new is shared between nodes");
    }
  }

  void onStored() {
    alarm.clear();
  }

  void report(List<Health.Problem> problems) {
    if (alarm.isRaised() && clock.getAsLong() - refusedAt > FORGET_MILLIS) {
      alarm.clear();
    }
    alarm.report(problems);
  }
}
