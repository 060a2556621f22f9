package io.tieredcache.faults;

import static org.awaitility.Awaitility.await;

import io.tieredcache.CacheBuilder;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.TieredCacheManager;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;

/** One application under test: a namespace, a database in which each row starts as "old", nodes. */
final class Shop implements AutoCloseable {
  /** A timeout that a loaded machine does not reach, for tests that are not about a deadline. */
  static final Duration PATIENT = Duration.ofSeconds(10);

  final String namespace = "shop-" + UUID.randomUUID();
  final Map<Integer, String> rows = new ConcurrentHashMap<>();
  final AtomicInteger loads = new AtomicInteger();

  private final Queue<TieredCacheManager> managers = new ConcurrentLinkedQueue<>();

  static ConditionFactory eventually() {
    return await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(25))
        .atMost(PATIENT.multipliedBy(4));
  }

  static List<Integer> keys(int from, int to) {
    return IntStream.range(from, to).boxed().toList();
  }

  ManagerBuilder builder() {
    return TieredCacheManager.builder(namespace).redisTimeout(PATIENT).auditsPerSecond(0);
  }

  Node node(String redisUri) {
    return start(builder().redis(redisUri)).awaitHealth();
  }

  Node start(ManagerBuilder builder) {
    return start(builder, cache -> cache);
  }

  Node start(ManagerBuilder builder, UnaryOperator<CacheBuilder<Integer, String>> settings) {
    TieredCacheManager manager = builder.build();
    managers.add(manager);
    return new Node(
        this,
        manager,
        settings.apply(manager.cache("prices", Integer.class, String.class)).build(this::load));
  }

  private String load(int key) {
    loads.incrementAndGet();
    return row(key);
  }

  String stateKey() {
    return "tc:{" + namespace + "}";
  }

  String row(int key) {
    return rows.getOrDefault(key, "old");
  }

  @Override
  public void close() {
    managers.forEach(TieredCacheManager::close);
  }
}
