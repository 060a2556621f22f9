package io.tieredcache.hibernate.internal.transaction;

import com.google.common.collect.MapMaker;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.Health;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCacheException;
import io.tieredcache.TieredCacheManager;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.hibernate.cache.CacheException;
import org.jspecify.annotations.Nullable;

/** Takes writers' locks, and decides what a writer does when Redis does not answer. */
public final class LockManager {
  private static final Duration PAUSE = Duration.ofMillis(50);

  private final TieredCacheManager manager;
  private final HibernateSettings options;

  /** Weak, because Hibernate never releases those of a session that is abandoned. */
  private final Map<WriteSet, RegionLock> regionLocks =
      new MapMaker().concurrencyLevel(1).weakKeys().makeMap();

  private record RegionLock(RegionStore<?> store, Thread thread) {}

  LockManager(TieredCacheManager manager, HibernateSettings options) {
    this.manager = manager;
    this.options = options;
  }

  Duration timeout() {
    return options.lockTimeout();
  }

  /** Locks at once, because Hibernate does not say which session will commit. */
  public WriteSet lockRegion(RegionStore<?> store) {
    WriteSet lock = new WriteSet(this);
    lock.stopHiding();
    lock.add(store, null);
    try {
      lock.lock();
    } catch (CacheException e) {
      lock.unlock();
      throw e;
    }
    regionLocks.put(lock, new RegionLock(store, Thread.currentThread()));
    return lock;
  }

  public void unlockRegion(WriteSet lock) {
    regionLocks.remove(lock);
    lock.unlock();
  }

  /** Visits the regions that this thread has locked. Those locks may have expired since. */
  void forEachRegionOfThisThread(Consumer<RegionStore<?>> action) {
    if (!regionLocks.isEmpty()) {
      regionLocks.values().stream()
          .filter(lock -> lock.thread().equals(Thread.currentThread()))
          .forEach(lock -> action.accept(lock.store()));
    }
  }

  /**
   * Takes the locks in Redis. If that fails, it locks their whole regions, which Kafka can record,
   * and if that fails too, it waits for a failover. A region's lock that nothing recorded still
   * clears the region when this node reconnects.
   *
   * @throws CacheException if the write must not be committed
   */
  void acquire(Supplier<CompletableFuture<?>> lock, Supplier<CompletableFuture<?>> suspend) {
    if (failureOf(lock) == null) {
      return;
    }
    Throwable failure = failureOf(suspend);
    if (failure == null || options.commitWithoutLocks()) {
      return;
    }
    Duration patience = options.failoverWait().minus(lengthOfOutage());
    long start = System.nanoTime();
    while (failure instanceof StoreException
        && Duration.ofNanos(System.nanoTime() - start).compareTo(patience) < 0) {
      Uninterruptibles.sleepUninterruptibly(PAUSE);
      if (failureOf(manager::syncAsync) == null) {
        failure = failureOf(suspend);
      }
    }
    if (failure != null) {
      throw new CacheException(
          ("The write was refused, because other nodes could not be told of it within %d ms"
                  + " (tieredcache.hibernate.failover-wait). To write while Redis is down, set"
                  + " tieredcache.kafka, or tieredcache.hibernate.commit-without-locks. %s")
              .formatted(options.failoverWait().toMillis(), failure.getMessage()),
          failure);
    }
  }

  /** Once a failover has had its time, later writers fail at once and hold no rows or threads. */
  private Duration lengthOfOutage() {
    return manager.health().problems().stream()
        .filter(problem -> problem.part() == Health.Part.REDIS)
        .map(problem -> Duration.between(problem.since(), Instant.now()))
        .filter(length -> !length.isNegative())
        .min(Comparator.naturalOrder())
        .orElse(Duration.ZERO);
  }

  /** Runs an eviction that the application asked for. */
  public void evict(Runnable eviction) {
    try {
      eviction.run();
    } catch (TieredCacheException | IllegalStateException e) {
      if (!options.commitWithoutLocks()) {
        throw new CacheException("Other nodes may not have seen an eviction. " + e.getMessage(), e);
      }
    }
  }

  /** Runs a call to its end, and returns how it failed. */
  static @Nullable Throwable failureOf(Supplier<CompletableFuture<?>> call) {
    try {
      call.get().join();
      return null;
    } catch (CompletionException e) {
      return e.getCause() != null ? e.getCause() : e;
    } catch (RuntimeException e) {
      return e;
    }
  }
}
