package io.tieredcache.jcache;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.TieredCache;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.cache.Cache;
import javax.cache.CacheManager;
import javax.cache.configuration.MutableConfiguration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** Two managers on one Redis and Kafka, and a fresh cache on both for each test. */
abstract class TwoNodes {
  static Map<String, String> settings;
  static CacheManager nodeA;
  static CacheManager nodeB;
  static ExecutorService threads;

  final String name = "cache-" + UUID.randomUUID();
  Cache<String, Integer> a;
  Cache<String, Integer> b;

  @BeforeAll
  static void startNodes() {
    settings = Nodes.settings();
    nodeA = Nodes.start(settings);
    nodeB = Nodes.start(settings);
    threads = Executors.newCachedThreadPool();
  }

  @AfterAll
  static void stopNodes() {
    threads.shutdownNow();
    nodeA.close();
    nodeB.close();
  }

  static TieredConfiguration<String, Integer> numbers() {
    TieredConfiguration<String, Integer> configuration = new TieredConfiguration<>();
    configuration.setTypes(String.class, Integer.class);
    return configuration;
  }

  void create(MutableConfiguration<String, Integer> configuration) {
    a = nodeA.createCache(name, configuration);
    b = nodeB.createCache(name, configuration);
  }

  @SuppressWarnings("unchecked")
  static TieredCache<String, Integer> tiered(Cache<String, Integer> cache) {
    return cache.unwrap(TieredCache.class);
  }

  void sync() {
    Nodes.sync(a);
    Nodes.sync(b);
  }

  /** Holds up the first thread that passes, until it is opened. */
  static final class Gate {
    private final CountDownLatch reached = new CountDownLatch(1);
    private final CountDownLatch open = new CountDownLatch(1);

    void pass() {
      if (reached.getCount() > 0) {
        reached.countDown();
        await(open);
      }
    }

    void awaitArrival() {
      await(reached);
    }

    void open() {
      open.countDown();
    }

    private static void await(CountDownLatch latch) {
      if (!Uninterruptibles.awaitUninterruptibly(latch, 60, SECONDS)) {
        throw new AssertionError("The gate timed out");
      }
    }
  }
}
