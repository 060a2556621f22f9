package io.tieredcache.internal.read;

import io.tieredcache.CacheStats;
import io.tieredcache.Lookup;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.origin.LoadPermit;
import io.tieredcache.internal.origin.OriginGuard;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Asks the origin for a key, and stores nothing. The query passes the guards as a refresh does, so
 * it waits behind all callers.
 */
public record OriginProbe<K, V>(
    LocalCache<K, V> cache,
    Node node,
    Origin<K, V> origin,
    OriginGuard guard,
    LoadRunner<K, V> loads) {

  /** Waits for the origin's answer. Returns null if the load fails or is refused. */
  public @Nullable Lookup<V> load(CacheKey<K> key) {
    if (cache.isClosed() || guard.breakerState() != CacheStats.Breaker.CLOSED) {
      return null;
    }
    PendingRead<K, V> read = new PendingRead<>(key, cache.asyncCaller());
    read.slot = cache.l1.reserve(key.instance());
    read.loadsAlone = true;
    start(read, node.now(), null);
    ReadResult<V> result = read.result.join();
    return result.source() == Lookup.Source.ORIGIN
        ? new Lookup<>(result.instance(), result.source(), Duration.ZERO)
        : null;
  }

  private void start(PendingRead<K, V> read, long startedAt, @Nullable LoadPermit permit) {
    loads.load(
        List.of(read),
        origin,
        ReadMode.REFRESH,
        startedAt,
        permit,
        granted -> start(read, startedAt, granted));
  }
}
