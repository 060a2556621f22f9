package io.tieredcache.internal.sync;

import io.tieredcache.internal.store.LoggedStore;
import io.tieredcache.internal.store.LoggedStore.SweepStep;
import io.tieredcache.internal.util.Clock;
import io.tieredcache.internal.util.Millis;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Frees a shard's dead records in small steps. A pass also measures the backups by how long ago
 * they expired; if they exceed the budget, another pass removes the oldest.
 */
final class Sweeper {
  private static final long STEP_PAUSE_MILLIS = 10;
  private static final long MIN_PAUSE_MILLIS = 60_000;

  /** A sweep rests this many times as long as it ran, which bounds its share of Redis. */
  private static final int REST_FACTOR = 5;

  private final int shard;
  private final LoggedStore store;
  private final Clock clock;
  private final long backupBudget;
  private final AtomicBoolean running = new AtomicBoolean();
  private volatile long restUntil;

  Sweeper(int shard, LoggedStore store, Clock clock, long backupBudget) {
    this.shard = shard;
    this.store = store;
    this.clock = clock;
    this.backupBudget = backupBudget;
  }

  void start() {
    long now = clock.now();
    if (now >= restUntil && running.compareAndSet(false, true)) {
      step(SweepStep.START, Millis.FOREVER, new TreeMap<>(), now);
    }
  }

  private void step(
      SweepStep previous, long maxAge, NavigableMap<Integer, Long> sizes, long startedAt) {
    store
        .sweep(shard, previous, maxAge)
        .whenComplete(
            (step, failure) -> {
              if (failure != null || !step.granted()) {
                running.set(false);
                return;
              }
              step.expiredBytes().forEach((age, bytes) -> sizes.merge(age, bytes, Long::sum));
              if (!step.isLast()) {
                clock.after(STEP_PAUSE_MILLIS, () -> step(step, maxAge, sizes, startedAt));
                return;
              }
              long cutoff = maxAge == Millis.FOREVER ? ageOverBudget(sizes) : Millis.FOREVER;
              if (cutoff < Millis.FOREVER) {
                step(SweepStep.START, cutoff, new TreeMap<>(), startedAt);
              } else {
                end(startedAt);
              }
            });
  }

  private long ageOverBudget(NavigableMap<Integer, Long> sizes) {
    long room = backupBudget / store.shards();
    for (Map.Entry<Integer, Long> ageClass : sizes.entrySet()) {
      room -= ageClass.getValue();
      if (room < 0) {
        return SweepStep.ageOf(ageClass.getKey());
      }
    }
    return Millis.FOREVER;
  }

  private void end(long startedAt) {
    long now = clock.now();
    long rest = (now - startedAt) * REST_FACTOR;
    restUntil = now + rest;
    store
        .endSweep(shard, Math.max(MIN_PAUSE_MILLIS, rest))
        .whenComplete((ignored, failure) -> running.set(false));
  }
}
