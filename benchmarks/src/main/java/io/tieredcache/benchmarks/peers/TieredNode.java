package io.tieredcache.benchmarks.peers;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.util.concurrent.Uninterruptibles;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.kafka.KafkaBus;
import io.tieredcache.metrics.TieredCacheMetrics;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Tiered Cache with Kafka and Micrometer, and its defaults but for a patient Redis deadline. */
public final class TieredNode implements Node {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final MeterRegistry registry = new SimpleMeterRegistry();
  private final TieredCacheManager manager;

  TieredNode(Servers servers, String namespace) {
    ManagerBuilder builder =
        TieredCacheManager.builder(namespace)
            .redis(servers.redis())
            .redisTimeout(Servers.REDIS_TIMEOUT);
    manager =
        (servers.kafka().isEmpty() ? builder : builder.bus(KafkaBus.create(servers.kafka())))
            .build();
    new TieredCacheMetrics(manager).bindTo(registry);
  }

  /** Waits until a node reports no problem, and fails after a minute. */
  public static void awaitHealth(TieredCacheManager node) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!node.health().isHealthy()) {
      checkState(System.nanoTime() - deadline < 0, "A node stays degraded: %s", node.health());
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(10));
    }
  }

  /** Returns the manager, for an adapter to stand on. */
  public TieredCacheManager manager() {
    return manager;
  }

  @Override
  public <K, V> Subject<K, V> cache(
      String name, Class<K> keyType, Class<V> valueType, int localSize) {
    return new Adapter<>(
        manager
            .cache(name, keyType, valueType)
            .timeToLive(TIME_TO_LIVE)
            .maximumSize(localSize)
            .build());
  }

  @Override
  public void close() {
    manager.close();
    registry.close();
  }

  private record Adapter<K, V>(TieredCache<K, V> cache) implements Subject<K, V> {
    @Override
    public @Nullable V get(K key) {
      return cache.get(key);
    }

    @Override
    public @Nullable V get(K key, Function<K, V> loader) {
      return cache.get(key, loader::apply);
    }

    @Override
    public Map<K, V> getAll(Set<K> keys) {
      return cache.getAll(keys);
    }

    @Override
    public CompletionStage<? extends @Nullable V> getAsync(K key) {
      return cache.async().get(key);
    }

    @Override
    public void put(K key, V value) {
      cache.put(key, value);
    }

    @Override
    public void putAll(Map<K, V> entries) {
      cache.putAll(entries);
    }

    @Override
    public CompletionStage<?> putAsync(K key, V value) {
      return cache.async().put(key, value);
    }

    @Override
    public void invalidate(K key) {
      cache.invalidate(key);
    }
  }
}
