package io.tieredcache.benchmarks.peers;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RLocalCachedMap;
import org.redisson.api.RedissonClient;
import org.redisson.api.options.LocalCachedMapOptions;
import org.redisson.api.options.LocalCachedMapOptions.CacheProvider;
import org.redisson.api.options.LocalCachedMapOptions.EvictionPolicy;
import org.redisson.api.options.LocalCachedMapOptions.ReconnectionStrategy;
import org.redisson.api.options.LocalCachedMapOptions.SyncStrategy;
import org.redisson.client.codec.Codec;
import org.redisson.client.codec.LongCodec;
import org.redisson.client.codec.StringCodec;
import org.redisson.codec.CompositeCodec;
import org.redisson.codec.Kryo5Codec;
import org.redisson.config.Config;

/** Redisson's local cached map at its best: the plainest codec for each type, and fast changes. */
public final class RedissonNode implements Node {
  private final RedissonClient client;
  private final String namespace;
  private final boolean objectAsKey;
  private final SyncStrategy sync;

  /** Redisson does not allow {@code useObjectAsCacheKey} together with Caffeine. */
  RedissonNode(Servers servers, String namespace, boolean objectAsKey, SyncStrategy sync) {
    this.sync = sync;
    this.client = servers.redisson(new Config());
    this.namespace = namespace;
    this.objectAsKey = objectAsKey;
  }

  @Override
  public <K, V> Subject<K, V> cache(
      String name, Class<K> keyType, Class<V> valueType, int localSize) {
    return new Adapter<>(
        client.getLocalCachedMap(
            LocalCachedMapOptions.<K, V>name(namespace + ":" + name)
                .codec(codecFor(keyType, valueType))
                .cacheProvider(objectAsKey ? CacheProvider.REDISSON : CacheProvider.CAFFEINE)
                .useObjectAsCacheKey(objectAsKey)
                .syncStrategy(sync)
                .evictionPolicy(EvictionPolicy.LRU)
                // By default it would keep what it held through a lost connection.
                .reconnectionStrategy(ReconnectionStrategy.CLEAR)
                .cacheSize(localSize)
                .timeToLive(TIME_TO_LIVE)));
  }

  /** Returns the plainest codec for a map of these types. */
  public static Codec codecFor(Class<?> keyType, Class<?> valueType) {
    Codec values = codecFor(valueType);
    return new CompositeCodec(codecFor(keyType), values, values);
  }

  private static Codec codecFor(Class<?> type) {
    if (type == String.class) {
      return StringCodec.INSTANCE;
    }
    return type == Long.class ? LongCodec.INSTANCE : new Kryo5Codec();
  }

  @Override
  public void close() {
    shutDown(client);
  }

  /** Ends a client without its quiet period. */
  public static void shutDown(RedissonClient client) {
    client.shutdown(0, 2, TimeUnit.SECONDS);
  }

  private record Adapter<K, V>(RLocalCachedMap<K, V> map) implements Subject<K, V> {
    @Override
    public @Nullable V get(K key) {
      return map.get(key);
    }

    @Override
    public @Nullable V get(K key, Function<K, V> loader) {
      return map.computeIfAbsent(key, loader);
    }

    @Override
    public Map<K, V> getAll(Set<K> keys) {
      return map.getAll(keys);
    }

    @Override
    public CompletionStage<? extends @Nullable V> getAsync(K key) {
      return map.getAsync(key);
    }

    @Override
    public void put(K key, V value) {
      map.fastPut(key, value);
    }

    @Override
    public void putAll(Map<K, V> entries) {
      map.putAll(entries);
    }

    @Override
    public CompletionStage<?> putAsync(K key, V value) {
      return map.fastPutAsync(key, value);
    }

    @Override
    @SuppressWarnings("unchecked") // the method takes an array of keys
    public void invalidate(K key) {
      map.fastRemove(key);
    }
  }
}
