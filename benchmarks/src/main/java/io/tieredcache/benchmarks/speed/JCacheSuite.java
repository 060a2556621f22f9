package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;
import static io.tieredcache.benchmarks.speed.Metric.THROUGHPUT;

import com.github.benmanes.caffeine.jcache.configuration.CaffeineConfiguration;
import com.github.benmanes.caffeine.jcache.copy.JavaSerializationCopier;
import com.github.benmanes.caffeine.jcache.spi.CaffeineCachingProvider;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.tieredcache.ManagerStats;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.jcache.TieredCachingProvider;
import java.io.Serializable;
import java.util.List;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;
import javax.cache.Cache;
import javax.cache.CacheManager;
import javax.cache.configuration.Configuration;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.processor.EntryProcessor;
import javax.cache.processor.MutableEntry;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.Codec;
import org.redisson.client.codec.LongCodec;
import org.redisson.client.codec.StringCodec;
import org.redisson.codec.CompositeCodec;
import org.redisson.codec.Kryo5Codec;
import org.redisson.config.Config;
import org.redisson.jcache.JCachingProvider;
import org.redisson.jcache.configuration.RedissonConfiguration;

/** The JCache provider beside Redisson's and Caffeine's, all in the specification's defaults. */
final class JCacheSuite implements Suite {
  private static final String REDISSON = "redisson";
  private static final String CAFFEINE = "caffeine";
  private static final int CALLERS = 64;
  private static final int HOT_KEYS = 1 << 10;
  private static final int BULK_KEYS = 100;
  private static final int ROOMY_L1 = 10_000;

  /** Too small to matter, so that these rows time Redis for both providers. */
  private static final int TINY_L1 = 20;

  private static final Shape<String> SHAPE = Shape.STANDARD;
  private static final String TEXT = Shape.text(SHAPE.valueBytes());

  private interface Provider {
    <V> Cache<String, V> open(Trial trial, Class<V> valueType, int localSize);
  }

  private interface Work {
    Measurement run(Trial trial, Provider provider) throws Exception;
  }

  @Override
  public String name() {
    return "jcache";
  }

  @Override
  public List<Row> rows() {
    return List.of(
        hitRow("get-hit", "JCache get hit, immutable value", String.class, TEXT),
        hitRow(
            "get-hit-mutable",
            "JCache get hit, mutable value",
            LocalWorkloads.Article.class,
            new LocalWorkloads.Article()),
        sharedRow("put-64", "JCache put", JCacheSuite::puts),
        sharedRow("get-all-64", "JCache getAll of 100 keys from Redis", JCacheSuite::bulkReads),
        sharedRow("invoke-64", "JCache invoke that increments", JCacheSuite::increments));
  }

  /** Redisson's hits go to Redis, so its two callers are timed as a load. */
  private static <V> Row hitRow(String name, String title, Class<V> type, V value) {
    String[] keys = keys(HOT_KEYS).toArray(String[]::new);
    Work inJvm =
        (trial, provider) -> {
          Cache<String, V> cache = fill(provider.open(trial, type, ROOMY_L1), HOT_KEYS, value);
          return trial.hits(number -> cache.get(keys[number & (HOT_KEYS - 1)]));
        };
    return Row.named(name, title)
        .ours(trial -> inJvm.run(trial, JCacheSuite::ours))
        .peer(
            REDISSON,
            trial -> {
              Cache<String, V> cache = fill(redisson(trial, type, 0), HOT_KEYS, value);
              return trial.drive(2, call -> cache.get(keys[(int) (call % HOT_KEYS)]));
            })
        .reference(CAFFEINE, trial -> inJvm.run(trial, JCacheSuite::caffeine))
        .reference("caffeine-bounded", trial -> inJvm.run(trial, JCacheSuite::boundedCaffeine))
        .target(Target.atLeast(20, THROUGHPUT))
        .target(Target.atLeast(1, THROUGHPUT).of(CAFFEINE));
  }

  private static Row sharedRow(String name, String title, Work work) {
    return Row.named(name, title + ", " + CALLERS + " callers")
        .ours(trial -> work.run(trial, JCacheSuite::ours))
        .peer(REDISSON, trial -> work.run(trial, JCacheSuite::redisson))
        .target(Target.atLeast(2, THROUGHPUT));
  }

  private static Measurement puts(Trial trial, Provider provider) {
    Cache<String, String> cache = provider.open(trial, String.class, TINY_L1);
    return trial.drive(CALLERS, call -> cache.put(SHAPE.key(call % SHAPE.keys()), TEXT));
  }

  private static Measurement bulkReads(Trial trial, Provider provider) {
    Cache<String, String> cache =
        fill(provider.open(trial, String.class, TINY_L1), SHAPE.keys(), TEXT);
    List<Set<String>> batches =
        Lists.partition(keys(SHAPE.keys()), BULK_KEYS).stream().map(Set::copyOf).toList();
    return trial.drive(
        CALLERS,
        call -> {
          int found = cache.getAll(batches.get((int) (call % batches.size()))).size();
          checkState(found == BULK_KEYS, "getAll found %s keys", found);
        });
  }

  private static Measurement increments(Trial trial, Provider provider) {
    Cache<String, Long> cache = fill(provider.open(trial, Long.class, TINY_L1), SHAPE.keys(), 0L);
    LongAdder calls = new LongAdder();
    Measurement measurement =
        trial.drive(
            CALLERS,
            call -> {
              cache.invoke(SHAPE.key(call % SHAPE.keys()), new Increment());
              calls.increment();
            });
    long sum =
        Lists.partition(keys(SHAPE.keys()), BULK_KEYS).stream()
            .flatMap(batch -> cache.getAll(Set.copyOf(batch)).values().stream())
            .mapToLong(Long::longValue)
            .sum();
    checkState(sum == calls.sum(), "%s increments added up to %s", calls, sum);
    return measurement;
  }

  private record Increment() implements EntryProcessor<String, Long, Long>, Serializable {
    @Override
    public Long process(MutableEntry<String, Long> entry, Object... arguments) {
      long next = entry.getValue() + 1;
      entry.setValue(next);
      return next;
    }
  }

  private static List<String> keys(int count) {
    return LongStream.range(0, count).mapToObj(SHAPE::key).toList();
  }

  private static <V> Cache<String, V> fill(Cache<String, V> cache, int count, V value) {
    for (List<String> batch : Lists.partition(keys(count), BULK_KEYS)) {
      cache.putAll(Maps.toMap(batch, key -> value));
      checkState(cache.getAll(Set.copyOf(batch)).size() == batch.size(), "a key was not a hit");
    }
    return cache;
  }

  private static <V> MutableConfiguration<String, V> byValue(Class<V> valueType) {
    return new MutableConfiguration<String, V>()
        .setTypes(String.class, valueType)
        .setStoreByValue(true);
  }

  private static <V> Cache<String, V> ours(Trial trial, Class<V> valueType, int localSize) {
    Properties settings = new Properties();
    settings.setProperty("tieredcache.namespace", trial.namespace());
    settings.setProperty("tieredcache.redis", trial.servers().redis());
    settings.setProperty("tieredcache.redis-timeout", "10s");
    settings.setProperty("tieredcache.kafka", trial.servers().kafka());
    settings.setProperty("tieredcache.defaults.maximum-size", Integer.toString(localSize));
    CacheManager manager =
        trial.closing(new TieredCachingProvider()).getCacheManager(null, null, settings);
    TieredCacheManager node = manager.unwrap(TieredCacheManager.class);
    node.sync();
    trial.closing(
        () -> {
          ManagerStats stats = node.stats();
          checkState(
              stats.redisFailures() + stats.publishFailures() == 0, "a server failed: %s", stats);
        });
    return manager.createCache("items", byValue(valueType));
  }

  /** Its free edition has no L1. It gets the plainest codec for each type. */
  private static <V> Cache<String, V> redisson(Trial trial, Class<V> valueType, int unusedSize) {
    Codec values =
        valueType == String.class
            ? StringCodec.INSTANCE
            : valueType == Long.class ? LongCodec.INSTANCE : new Kryo5Codec();
    Config config = new Config().setCodec(new CompositeCodec(StringCodec.INSTANCE, values, values));
    config.useSingleServer().setAddress(trial.servers().redis()).setTimeout(10_000);
    RedissonClient client = Redisson.create(config);
    trial.closing(() -> client.shutdown(0, 2, TimeUnit.SECONDS));
    return trial
        .closing(new JCachingProvider())
        .getCacheManager()
        .createCache(
            trial.namespace(), RedissonConfiguration.fromInstance(client, byValue(valueType)));
  }

  /** Unbounded, which is its default and its fastest. */
  private static <V> Cache<String, V> caffeine(Trial trial, Class<V> valueType, int unusedSize) {
    return onCaffeine(trial, byValue(valueType));
  }

  /** Bounded as an L1 is. */
  private static <V> Cache<String, V> boundedCaffeine(Trial trial, Class<V> valueType, int size) {
    CaffeineConfiguration<String, V> bounded = new CaffeineConfiguration<>(byValue(valueType));
    bounded.setMaximumSize(OptionalLong.of(size));
    bounded.setCopierFactory(JavaSerializationCopier::new);
    return onCaffeine(trial, bounded);
  }

  private static <V> Cache<String, V> onCaffeine(Trial trial, Configuration<String, V> settings) {
    return trial
        .closing(new CaffeineCachingProvider())
        .getCacheManager()
        .createCache(trial.namespace(), settings);
  }
}
