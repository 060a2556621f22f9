package io.tieredcache.kafka.endtoend;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.kafka.KafkaBus;
import io.tieredcache.spi.Bus;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** One node of an application. As a program, it does what each line of its input says. */
final class Shop {
  static final int CALLERS = 64;

  enum Size {
    SMALL,
    LARGE
  }

  /** Its hash code differs from one JVM to the next. */
  record Sku(long id, Size size) {}

  private static final Sku HOT = new Sku(1, Size.LARGE);

  private final TieredCache<Sku, String> cache;
  private final AtomicInteger loads = new AtomicInteger();
  private final CountDownLatch queryEnds = new CountDownLatch(1);
  private final List<Thread> callers = new ArrayList<>();
  private final Queue<String> answers = new ConcurrentLinkedQueue<>();

  private Shop(TieredCacheManager node) {
    cache = node.cache("skus", Sku.class, String.class).loadTimeout(Duration.ofMinutes(2)).build();
  }

  static Bus bus(String kafka) {
    return KafkaBus.create(Map.of("bootstrap.servers", kafka, "request.timeout.ms", 20_000));
  }

  static ManagerBuilder node(String namespace, String redis, Bus bus) {
    return TieredCacheManager.builder(namespace)
        .redis(redis)
        .redisTimeout(Duration.ofSeconds(10))
        .bus(bus);
  }

  /** On a busy machine a node may start degraded. */
  static void awaitHealth(TieredCacheManager node) {
    await().atMost(Duration.ofMinutes(1)).until(() -> node.health().isHealthy());
  }

  public static void main(String[] arguments) throws Exception {
    try (TieredCacheManager node = node(arguments[0], arguments[1], bus(arguments[2])).build()) {
      awaitHealth(node);
      Shop shop = new Shop(node);
      BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        System.out.println(
            switch (line) {
              case "hash" -> HOT.hashCode();
              case "stampede" -> shop.stampede();
              case "loads" -> shop.loads.get();
              case "finish" -> shop.finish();
              case "source" -> shop.cache.lookup(HOT).source();
              case "invalidate" -> shop.invalidate();
              default -> throw new IllegalArgumentException(line);
            });
      }
    }
  }

  /** Returns once all callers are waiting. */
  private String stampede() {
    for (int i = 0; i < CALLERS; i++) {
      callers.add(new Thread(() -> answers.add(cache.get(HOT, key -> query()))));
    }
    callers.forEach(Thread::start);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> callers.stream().noneMatch(c -> c.getState() == Thread.State.RUNNABLE));
    return "waiting";
  }

  private String query() throws InterruptedException {
    loads.incrementAndGet();
    queryEnds.await();
    return "loaded by " + ProcessHandle.current().pid();
  }

  private String finish() {
    queryEnds.countDown();
    callers.forEach(Uninterruptibles::joinUninterruptibly);
    return answers.size() + " x " + Set.copyOf(answers);
  }

  private String invalidate() {
    cache.invalidate(HOT);
    return "invalidated";
  }
}
