package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.benchmarks.peers.Subject;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;

/** Calls that reach Redis with a bean for a value, so that each product's codec counts. */
final class BeanWorkloads {
  private static final Shape<String> SHAPE = Shape.STANDARD;
  private static final int BULK_KEYS = Workloads.bulkKeys(SHAPE);

  private final Trial trial;
  private final int callers;
  private final Subject<String, Article> cache;
  private final Article bean = new Article();

  BeanWorkloads(Trial trial, Product product, int callers) {
    this.trial = trial;
    this.callers = callers;
    cache = trial.open(product).cache(SHAPE.name(), String.class, Article.class, SHAPE.localSize());
  }

  Measurement puts() {
    return trial.drive(callers, number -> cache.put(key(number), bean));
  }

  Measurement loads() {
    return Workloads.loads(trial, cache, bean, callers);
  }

  Measurement l2Hits() {
    return reads(number -> checkState(cache.get(key(number)) != null, "a key was not a hit"));
  }

  Measurement bulkReads() {
    return reads(
        number -> {
          Set<String> keys =
              LongStream.range(number * BULK_KEYS, (number + 1) * BULK_KEYS)
                  .mapToObj(BeanWorkloads::key)
                  .collect(toSet());
          checkState(cache.getAll(keys).size() == BULK_KEYS, "a key was not a hit");
        });
  }

  /** A copied bean does not show which tier answered, so Redis's own count does. */
  private Measurement reads(Trial.Call read) {
    Workloads.inBatches(SHAPE, SHAPE.keys(), keys -> cache.putAll(Maps.asMap(keys, key -> bean)));
    LongAdder calls = new LongAdder();
    long before = trial.redisCounter("keyspace_hits");
    Measurement measurement =
        trial.drive(
            callers,
            number -> {
              calls.increment();
              read.run(number);
            });
    long lookups = trial.redisCounter("keyspace_hits") - before;
    Trial.checkMissedL1(calls.sum() - lookups, calls.sum());
    return measurement;
  }

  private static String key(long number) {
    return SHAPE.key(number % SHAPE.keys());
  }
}
