package io.tieredcache.benchmarks.speed;

import com.github.benmanes.caffeine.jcache.configuration.CaffeineConfiguration;
import com.github.benmanes.caffeine.jcache.copy.JavaSerializationCopier;
import com.github.benmanes.caffeine.jcache.spi.CaffeineCachingProvider;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.benchmarks.peers.RedissonNode;
import io.tieredcache.benchmarks.peers.Store;
import io.tieredcache.jcache.TieredCachingProvider;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.function.Function;
import javax.cache.Cache;
import javax.cache.CacheManager;
import javax.cache.configuration.Configuration;
import javax.cache.configuration.MutableConfiguration;
import org.jspecify.annotations.Nullable;
import org.redisson.config.Config;
import org.redisson.jcache.JCachingProvider;
import org.redisson.jcache.configuration.RedissonConfiguration;

/** The JCache providers under comparison, all in the specification's defaults. */
enum JCacheProvider implements Stores {
  OURS,
  /** Its free edition has no L1. */
  REDISSON,
  /** Unbounded, which is its default and its fastest. */
  CAFFEINE,
  /** Bounded as an L1 is. */
  BOUNDED_CAFFEINE;

  /** Starts a cache manager, and returns what creates its caches by name. */
  <K, V> Function<String, Cache<K, V>> start(
      Trial trial, Class<K> keyType, Class<V> valueType, int localSize) {
    MutableConfiguration<K, V> byValue =
        new MutableConfiguration<K, V>().setTypes(keyType, valueType).setStoreByValue(true);
    CacheManager manager =
        switch (this) {
          case OURS -> ours(trial, localSize);
          case REDISSON -> trial.closing(new JCachingProvider()).getCacheManager();
          case CAFFEINE, BOUNDED_CAFFEINE ->
              trial.closing(new CaffeineCachingProvider()).getCacheManager();
        };
    Configuration<K, V> configuration =
        switch (this) {
          case OURS, CAFFEINE -> byValue;
          case REDISSON -> onRedisson(trial, manager, byValue);
          case BOUNDED_CAFFEINE -> bounded(byValue, localSize);
        };
    return name -> manager.createCache(name, configuration);
  }

  private static CacheManager ours(Trial trial, int localSize) {
    Properties settings = new Properties();
    settings.putAll(trial.servers().settings(trial.namespace()));
    settings.setProperty("tieredcache.defaults.maximum-size", Integer.toString(localSize));
    CacheManager manager =
        trial.closing(new TieredCachingProvider()).getCacheManager(null, null, settings);
    trial.watch(manager.unwrap(TieredCacheManager.class));
    return manager;
  }

  private static <K, V> Configuration<K, V> onRedisson(
      Trial trial, CacheManager manager, Configuration<K, V> types) {
    Config config =
        new Config().setCodec(RedissonNode.codecFor(types.getKeyType(), types.getValueType()));
    var client = trial.servers().redisson(config);
    trial.closing(() -> RedissonNode.shutDown(client));
    trial.closing(manager); // While its client still runs.
    return RedissonConfiguration.fromInstance(client, types);
  }

  private static <K, V> Configuration<K, V> bounded(MutableConfiguration<K, V> types, int size) {
    return new CaffeineConfiguration<>(types)
        .setMaximumSize(OptionalLong.of(size))
        .setCopierFactory(JavaSerializationCopier::new);
  }

  @Override
  public <K> List<? extends Store<K, String>> open(Trial trial, Shape<K> shape) {
    return shape.cacheNames().stream()
        .map(start(trial, shape.keyType(), String.class, shape.localSize()))
        .map(Adapter::new)
        .toList();
  }

  private record Adapter<K>(Cache<K, String> cache) implements Store<K, String> {
    @Override
    public @Nullable String get(K key) {
      return cache.get(key);
    }

    @Override
    public void put(K key, String value) {
      cache.put(key, value);
    }

    @Override
    public void putAll(Map<K, String> entries) {
      cache.putAll(entries);
    }
  }
}
