package io.tieredcache.jcache.internal.management;

import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;
import javax.cache.management.CacheStatisticsMXBean;

/** This node's calls, counted by the specification's rules while that is enabled. */
public final class Statistics implements CacheStatisticsMXBean {
  volatile boolean enabled;

  private final LongAdder hits = new LongAdder();
  private final LongAdder misses = new LongAdder();
  private final LongAdder puts = new LongAdder();
  private final LongAdder removals = new LongAdder();
  private final LongAdder getNanos = new LongAdder();
  private final LongAdder putNanos = new LongAdder();
  private final LongAdder removeNanos = new LongAdder();
  private final LongSupplier evictions;
  private volatile long evictionsBefore;

  public Statistics(LongSupplier evictions) {
    this.evictions = evictions;
  }

  public boolean isEnabled() {
    return enabled;
  }

  /** Returns the start of a call, or 0 if it is not to be counted. */
  public long start() {
    return enabled ? System.nanoTime() : 0;
  }

  public void countReads(long hitCount, long missCount, long start) {
    count(hits, hitCount, getNanos, start);
    if (start != 0 && missCount != 0) {
      misses.add(missCount);
    }
  }

  public void countRead(boolean hit, long start) {
    count(hit ? hits : misses, 1, getNanos, start);
  }

  public void countPuts(long count, long start) {
    count(puts, count, putNanos, start);
  }

  public void countRemoval(long start) {
    count(removals, 1, removeNanos, start);
  }

  private static void count(LongAdder calls, long count, LongAdder nanos, long start) {
    if (start != 0) {
      calls.add(count);
      nanos.add(System.nanoTime() - start);
    }
  }

  @Override
  public void clear() {
    List.of(hits, misses, puts, removals, getNanos, putNanos, removeNanos)
        .forEach(LongAdder::reset);
    evictionsBefore = evictions.getAsLong();
  }

  @Override
  public long getCacheHits() {
    return hits.sum();
  }

  @Override
  public float getCacheHitPercentage() {
    return ratio(100.0 * getCacheHits(), getCacheGets());
  }

  @Override
  public long getCacheMisses() {
    return misses.sum();
  }

  @Override
  public float getCacheMissPercentage() {
    return ratio(100.0 * getCacheMisses(), getCacheGets());
  }

  @Override
  public long getCacheGets() {
    return getCacheHits() + getCacheMisses();
  }

  @Override
  public long getCachePuts() {
    return puts.sum();
  }

  @Override
  public long getCacheRemovals() {
    return removals.sum();
  }

  @Override
  public long getCacheEvictions() {
    return evictions.getAsLong() - evictionsBefore;
  }

  @Override
  public float getAverageGetTime() {
    return averageMicros(getNanos, getCacheGets());
  }

  @Override
  public float getAveragePutTime() {
    return averageMicros(putNanos, getCachePuts());
  }

  @Override
  public float getAverageRemoveTime() {
    return averageMicros(removeNanos, getCacheRemovals());
  }

  private static float averageMicros(LongAdder nanos, long calls) {
    return ratio(nanos.sum() / 1000.0, calls);
  }

  private static float ratio(double amount, long count) {
    return count == 0 ? 0 : (float) (amount / count);
  }
}
