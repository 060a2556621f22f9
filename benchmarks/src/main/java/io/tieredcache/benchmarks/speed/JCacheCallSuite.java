package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;
import javax.cache.Cache;
import javax.cache.processor.EntryProcessor;
import javax.cache.processor.MutableEntry;

/** Single JCache calls beside Redisson's and Caffeine's. */
final class JCacheCallSuite implements Suite {
  private static final String REDISSON = JCacheSuite.REDISSON;

  private static final String CAFFEINE = "caffeine";
  private static final int CALLERS = 64;
  private static final int HOT_KEYS = 1 << 10;
  private static final int BULK_KEYS = 100;
  private static final int ROOMY_L1 = 10_000;

  private static final Shape<String> SHAPE = Shape.STANDARD;
  private static final String TEXT = Shape.text(SHAPE.valueBytes());

  private interface Work {
    Measurement run(Trial trial, JCacheProvider provider) throws Exception;
  }

  @Override
  public String name() {
    return "jcache-calls";
  }

  @Override
  public String title() {
    return "Single JCache calls";
  }

  @Override
  public List<Row> rows() {
    return List.of(
        hitRow("get-hit", "JCache get hit, immutable value", String.class, TEXT),
        hitRow("get-hit-mutable", "JCache get hit, mutable value", Article.class, new Article()),
        sharedRow("get-all-64", "JCache getAll of 100 keys from Redis", JCacheCallSuite::bulkReads),
        sharedRow("invoke-64", "JCache invoke that increments", JCacheCallSuite::increments));
  }

  /** Redisson's hits go to Redis, so its two callers are timed as a load. */
  private static <V> Row hitRow(String name, String title, Class<V> type, V value) {
    String[] keys = keys(HOT_KEYS).toArray(String[]::new);
    Work inJvm =
        (trial, provider) -> {
          Cache<String, V> cache = fill(open(trial, provider, type, ROOMY_L1), HOT_KEYS, value);
          return trial.hits(number -> cache.get(keys[number & (HOT_KEYS - 1)]));
        };
    return Row.named(name, title)
        .ours(trial -> inJvm.run(trial, JCacheProvider.OURS))
        .peer(
            REDISSON,
            trial -> {
              Cache<String, V> cache =
                  fill(open(trial, JCacheProvider.REDISSON, type, 0), HOT_KEYS, value);
              return trial.drive(2, call -> cache.get(keys[(int) (call % HOT_KEYS)]));
            })
        .reference(CAFFEINE, trial -> inJvm.run(trial, JCacheProvider.CAFFEINE))
        .reference("caffeine-bounded", trial -> inJvm.run(trial, JCacheProvider.BOUNDED_CAFFEINE));
  }

  private static Row sharedRow(String name, String title, Work work) {
    return Row.named(name, title + ", " + CALLERS + " callers")
        .ours(trial -> work.run(trial, JCacheProvider.OURS))
        .peer(REDISSON, trial -> work.run(trial, JCacheProvider.REDISSON));
  }

  private static Measurement bulkReads(Trial trial, JCacheProvider provider) {
    Cache<String, String> cache =
        fill(open(trial, provider, String.class, SHAPE.localSize()), SHAPE.keys(), TEXT);
    List<Set<String>> batches =
        Lists.partition(keys(SHAPE.keys()), BULK_KEYS).stream().map(Set::copyOf).toList();
    return trial.drive(
        CALLERS,
        call -> {
          int found = cache.getAll(batches.get((int) (call % batches.size()))).size();
          checkState(found == BULK_KEYS, "getAll found %s keys", found);
        });
  }

  private static Measurement increments(Trial trial, JCacheProvider provider) {
    Cache<String, Long> cache =
        fill(open(trial, provider, Long.class, SHAPE.localSize()), SHAPE.keys(), 0L);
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

  private static <V> Cache<String, V> open(
      Trial trial, JCacheProvider provider, Class<V> valueType, int localSize) {
    return provider.start(trial, String.class, valueType, localSize).apply(SHAPE.name());
  }
}
