package io.tieredcache.internal.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.Lookup;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.cache.ValueMapper.Decoded;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.origin.OutageRule;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.write.Write;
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
  private final LocalCache<K, V> cache;
  private final Node node;
  private final OutageRule outageRule;
  private final WriteSender<K, V> sender;

  public FailureReporter(
      LocalCache<K, V> cache, Node node, OutageRule outageRule, WriteSender<K, V> sender) {
    this.cache = cache;
    this.node = node;
    this.outageRule = outageRule;
    this.sender = sender;
  }

  /**
   * See {@link CacheAccess#reportFailure}.
   *
   * @param beforeServing must succeed before a backup is served
   */
  public CompletableFuture<@Nullable V> report(
      K key, Throwable thrown, Supplier<CompletableFuture<Void>> beforeServing) {
    if (cache.expiry.keptFor() == 0 || cache.isClosed()) {
      return completedFuture(null);
    }
    CacheKey<K> failed = cache.keys.of(key);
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
    long sentAt = node.now();
    return node.l2()
        .execute(new Command.Get(cache.name, key.text()))
        .thenApplyAsync(
            reply -> {
              Decoded<V> found = cache.values.read(key, reply, sentAt);
              Entry<V> copy = found != null ? found.entry() : cache.l1.find(key.instance());
              return copy != null
                      && cache.expiry.isKept(copy, node.trust().freshUntil(copy), sentAt)
                  ? copy
                  : null;
            },
            cache.steps);
  }

  private @Nullable V serve(@Nullable Entry<V> copy) {
    if (copy != null) {
      cache.stats.countRead(Lookup.Source.BACKUP);
    }
    return cache.values.valueOf(copy);
  }

  /** A fresh value stays, since it is another caller's, who may have read the origin later. */
  private CompletableFuture<@Nullable V> endBackup(CacheKey<K> key, @Nullable Entry<V> copy) {
    return copy == null || node.now() < copy.deadline
        ? completedFuture(null)
        : sender.changeNow(List.of(Write.invalidating(cache, key))).thenApply(ended -> null);
  }
}
