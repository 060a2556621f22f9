package io.tieredcache.internal.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.Lookup;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.CacheState;
import io.tieredcache.internal.cache.ExpiryPolicy;
import io.tieredcache.internal.cache.KeyMapper;
import io.tieredcache.internal.cache.StatsCounter;
import io.tieredcache.internal.cache.ValueMapper;
import io.tieredcache.internal.cache.ValueMapper.Decoded;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.origin.OutageRule;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Scheduler;
import io.tieredcache.internal.write.WriteFactory;
import io.tieredcache.internal.write.WriteSender;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Treats the failure of an adapter that read the origin itself like that of a loader. An outage is
 * answered from the backup, and any other exception ends the backup.
 */
public final class FailureReporter<K, V> {
  private final CacheState cache;
  private final KeyMapper<K> keys;
  private final ValueMapper<K, V> values;
  private final ExpiryPolicy<K, V> expiry;
  private final LocalTier<K, V> l1;
  private final L2 l2;
  private final OutageRule outageRule;
  private final WriteFactory<K, V> writes;
  private final WriteSender<K, V> sender;
  private final StatsCounter stats;
  private final Scheduler scheduler;

  public FailureReporter(
      CacheState cache,
      KeyMapper<K> keys,
      ValueMapper<K, V> values,
      ExpiryPolicy<K, V> expiry,
      LocalTier<K, V> l1,
      L2 l2,
      OutageRule outageRule,
      WriteFactory<K, V> writes,
      WriteSender<K, V> sender,
      StatsCounter stats,
      Scheduler scheduler) {
    this.cache = cache;
    this.keys = keys;
    this.values = values;
    this.expiry = expiry;
    this.l1 = l1;
    this.l2 = l2;
    this.outageRule = outageRule;
    this.writes = writes;
    this.sender = sender;
    this.stats = stats;
    this.scheduler = scheduler;
  }

  /**
   * See {@link CacheAccess#reportFailure}.
   *
   * @param beforeServing must succeed before a backup is served
   */
  public CompletableFuture<@Nullable V> report(
      K key, Throwable thrown, Supplier<CompletableFuture<Void>> beforeServing) {
    if (expiry.keptFor() == 0 || cache.isClosed()) {
      return completedFuture(null);
    }
    CacheKey<K> failed = keys.of(key);
    CompletableFuture<@Nullable V> answer =
        outageRule.test(thrown)
            ? Futures.done()
                .thenCompose(none -> beforeServing.get())
                .thenCompose(ready -> findCopy(failed))
                .thenApply(this::serve)
            : findCopy(failed).thenCompose(copy -> endBackup(failed, copy));
    return answer.exceptionally(failure -> null);
  }

  /** Yields the newest copy of the key's value that is still kept, or null. */
  private CompletableFuture<@Nullable Entry<V>> findCopy(CacheKey<K> key) {
    long sentAt = scheduler.clock().now();
    return l2.execute(new Command.Get(cache.name(), key.text()))
        .thenApplyAsync(
            reply -> {
              Decoded<V> found = values.read(key, reply, sentAt);
              Entry<V> copy = found != null ? found.entry() : l1.find(key.instance());
              return copy != null && expiry.isKept(copy, sentAt) ? copy : null;
            },
            scheduler.steps());
  }

  private @Nullable V serve(@Nullable Entry<V> copy) {
    if (copy != null) {
      stats.countRead(Lookup.Source.BACKUP);
    }
    return values.valueOf(copy);
  }

  /** A fresh value stays, since it is another caller's, who may have read the origin later. */
  private CompletableFuture<@Nullable V> endBackup(CacheKey<K> key, @Nullable Entry<V> copy) {
    return copy == null || scheduler.clock().now() < copy.deadline()
        ? completedFuture(null)
        : sender.changeNow(List.of(writes.invalidating(key))).thenApply(ended -> null);
  }
}
