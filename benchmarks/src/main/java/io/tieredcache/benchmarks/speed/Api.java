package io.tieredcache.benchmarks.speed;

import static io.tieredcache.benchmarks.peers.Product.JETCACHE_JEDIS;
import static io.tieredcache.benchmarks.peers.Product.JETCACHE_LETTUCE;
import static io.tieredcache.benchmarks.peers.Product.OURS;
import static io.tieredcache.benchmarks.peers.Product.REDISSON_OBJECT_KEY;

import com.google.common.collect.ImmutableMap;
import io.tieredcache.benchmarks.hibernate.HibernateStores;
import io.tieredcache.benchmarks.hibernate.HibernateSuite;
import io.tieredcache.benchmarks.peers.Product;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/** An interface to the cache, as the wide rows call it, with the peers that also offer it. */
record Api(String title, Contender ours, Map<String, Contender> peers) {
  private static final int CALLERS = 64;
  private static final int CALLERS_OF_LARGE_VALUES = 8;

  /** Redisson's two variants differ only in L1, where this one is faster. */
  static final List<Product> PEERS = List.of(JETCACHE_JEDIS, JETCACHE_LETTUCE, REDISSON_OBJECT_KEY);

  static final Api BUILDER = ofProducts("Builder", Api::builder, PEERS);
  static final Api ASYNC =
      ofProducts("Async", Api::async, List.of(JETCACHE_LETTUCE, REDISSON_OBJECT_KEY));
  static final Api JCACHE =
      new Api(
          "JCache",
          blocking(JCacheProvider.OURS, CALLERS),
          Map.of(JCacheSuite.REDISSON, blocking(JCacheProvider.REDISSON, CALLERS)));
  static final Api SPRING =
      new Api(
          "Spring",
          blocking(new SpringStores(SpringProvider.OURS, false), CALLERS),
          Map.of(
              SpringSuite.REDIS, blocking(new SpringStores(SpringProvider.REDIS, false), CALLERS)));
  static final Api HIBERNATE =
      new Api(
          "Hibernate",
          blocking(HibernateStores.OURS, HibernateSuite.CALLERS),
          Map.of("redisson", blocking(HibernateStores.REDISSON, HibernateSuite.CALLERS)));
  static final List<Api> ALL = List.of(BUILDER, ASYNC, JCACHE, SPRING, HIBERNATE);

  /** Spring on caches that declare their types, so that it reads what the builder stored. */
  static final Contender TYPED_SPRING =
      blocking(new SpringStores(SpringProvider.OURS, true), CALLERS);

  /** One product behind the interface. */
  interface Contender {
    Calls open(Trial trial, Shape<?> shape);
  }

  /**
   * A contender's caches, and the two loads on them.
   *
   * @param keysPerCall how many keys a load reads or writes in each of its timed calls
   */
  record Calls(
      Dataset<?, ?> data,
      int keysPerCall,
      Supplier<Measurement> reads,
      Supplier<Measurement> writes) {

    Calls filled() {
      data.filled();
      return this;
    }

    Measurement time() {
      return new Measurement()
          .addThroughputAs(Metric.L2_HITS, reads.get(), keysPerCall)
          .addThroughputAs(Metric.WRITES, writes.get(), keysPerCall);
    }
  }

  String name() {
    return title.toLowerCase(Locale.ROOT);
  }

  private static Api ofProducts(
      String title, Function<Product, Contender> contender, List<Product> peers) {
    return new Api(
        title,
        contender.apply(OURS),
        peers.stream().collect(ImmutableMap.toImmutableMap(Product::label, contender)));
  }

  private static Contender builder(Product product) {
    return (trial, shape) -> blocking(trial, Dataset.of(trial.open(product), shape), CALLERS);
  }

  private static Contender blocking(Stores stores, int callers) {
    return (trial, shape) -> blocking(trial, Dataset.of(trial, stores, shape), callers);
  }

  private static Calls blocking(Trial trial, Dataset<?, ?> data, int usualCallers) {
    int callers = Math.max(CALLERS_OF_LARGE_VALUES, data.shape.batchOfUpTo(usualCallers));
    return new Calls(
        data,
        1,
        () -> Workloads.l2Hits(trial, data, callers),
        () -> trial.drive(callers, data::write));
  }

  private static Contender async(Product product) {
    return (trial, shape) -> async(trial, product, shape);
  }

  private static <K> Calls async(Trial trial, Product product, Shape<K> shape) {
    var data = Dataset.of(trial.open(product), shape);
    return new Calls(
        data,
        Workloads.bulkKeys(shape),
        () -> Workloads.asyncReads(trial, data),
        () -> Workloads.asyncPuts(trial, data));
  }
}
