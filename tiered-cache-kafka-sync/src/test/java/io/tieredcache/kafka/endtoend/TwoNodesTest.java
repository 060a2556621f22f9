package io.tieredcache.kafka.endtoend;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.CacheBuilder;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Event;
import io.tieredcache.spi.Timekeeper;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Two nodes on real Redis and Kafka. */
class TwoNodesTest {
  private static final List<Long> KEYS = LongStream.range(0, 1_000).boxed().toList();

  private final String namespace = "test-" + UUID.randomUUID();
  private final Bus kafka = Shop.bus(KafkaServer.shared().bootstrapServers());
  private final List<TieredCacheManager> nodes = new ArrayList<>();

  @AfterEach
  void stop() {
    nodes.forEach(TieredCacheManager::close);
  }

  private ManagerBuilder node(Bus bus) {
    return Shop.node(namespace, RedisServer.shared().uri(), bus);
  }

  private CacheBuilder<Long, String> start(ManagerBuilder builder) {
    TieredCacheManager node = builder.build();
    nodes.add(node);
    Shop.awaitHealth(node);
    return node.cache("products", Long.class, String.class);
  }

  @Test
  void keysInvalidatedDuringTheirLoadsLeaveNothingStale() {
    Map<Long, String> database = new ConcurrentHashMap<>();
    KEYS.forEach(key -> database.put(key, "old"));
    Map<Long, Runnable> queries = new ConcurrentHashMap<>();
    var a = start(node(kafka)).maximumConcurrentLoads(KEYS.size()).build();
    var b = start(node(kafka)).build();
    Function<Long, CompletableFuture<String>> slowQuery =
        key -> {
          String row = database.get(key);
          CompletableFuture<String> result = new CompletableFuture<>();
          queries.put(key, () -> result.complete(row));
          return result;
        };
    var reads = KEYS.stream().map(key -> a.async().get(key, slowQuery)).toList();
    eventually(() -> assertThat(queries).hasSameSizeAs(KEYS));

    for (long key : KEYS) {
      database.put(key, "new");
      b.invalidate(key);
      queries.get(key).run();
    }

    assertThat(reads).extracting(CompletableFuture::join).containsOnly("old");
    assertThat(a.stats().refusedFills()).isEqualTo(KEYS.size());
    assertThat(a.getAllPresent(KEYS)).isEmpty();
    assertThat(b.getAllPresent(KEYS)).isEmpty();
    assertThat(a.getAll(KEYS, keys -> database).values()).hasSameSizeAs(KEYS).containsOnly("new");
  }

  @Test
  void anEventAloneCarriesAChange() {
    SteppedTime time = new SteppedTime();
    var reader = start(node(kafka).timekeeper(time)).build();
    var writer = start(node(kafka)).build();
    reader.put(1L, "old");
    time.stop(); // The reader no longer looks at the log.
    nodes.get(0).sync();

    writer.put(1L, "new");

    eventually(() -> assertThat(reader.get(1L)).isEqualTo("new"));
  }

  @Test
  void aDroppedEventHealsWithinTwoSeconds() {
    SteppedTime time = new SteppedTime();
    var reader = start(node(kafka).timekeeper(time)).build();
    RedisServer redis = RedisServer.shared();
    redis.command("ACL", "SETUSER", "silent", "on", ">secret", "~*", "+@all", "resetchannels");
    String withoutChannels = redis.uri().replace("//", "//silent:secret@");
    var writer = start(node(losingEvents()).redis(withoutChannels)).build();
    reader.put(1L, "old");
    time.stop();
    nodes.get(0).sync();

    writer.put(1L, "new");
    assertThat(reader.get(1L)).isEqualTo("old");
    // Well within the bound, and too little for the reader to doubt its L1 for that reason alone.
    time.advance(Duration.ofSeconds(1));

    eventually(() -> assertThat(reader.get(1L)).isEqualTo("new"));
    eventually(() -> assertThat(nodes.get(0).stats().repairs()).isOne());
  }

  @Test
  void fillsPublishNothing() {
    var a = start(node(kafka)).build(key -> key % 2 == 0 ? "loaded" : null);
    List<Object> heard = new CopyOnWriteArrayList<>();
    var b = start(node(kafka)).listener(event -> heard.add(event.key())).build();

    a.getAll(KEYS);
    b.getAll(KEYS);
    a.invalidate(-1L);

    eventually(() -> assertThat(heard).contains(-1L));
    eventually(() -> assertThat(nodes.get(0).stats().eventsPublished()).isOne());
    assertThat(heard).containsExactly(-1L);
    assertThat(nodes.get(1).stats().eventsPublished()).isZero();
    assertThat(b.hottestKeys(KEYS.size())).hasSize(KEYS.size() / 2);
  }

  /** Returns Kafka for a node whose events are acknowledged and then lost. */
  private Bus losingEvents() {
    return (name, subscriber) -> {
      Bus.Channel channel = kafka.open(name, subscriber);
      return new Bus.Channel() {
        @Override
        public CompletableFuture<Void> publish(Event event) {
          return completedFuture(null);
        }

        @Override
        public CompletableFuture<Bus.Replay> replay(Bus.Cursor from, Duration lookBack) {
          return channel.replay(from, lookBack);
        }

        @Override
        public CompletableFuture<Void> catchUp() {
          return channel.catchUp();
        }

        @Override
        public void close() {
          channel.close();
        }
      };
    };
  }

  private static void eventually(ThrowingRunnable assertion) {
    await().atMost(Duration.ofSeconds(30)).dontCatchUncaughtExceptions().untilAsserted(assertion);
  }

  /** Follows real time until it is stopped, so that a bound is judged alike on a busy machine. */
  private static final class SteppedTime implements Timekeeper {
    private static final Duration STEP = Duration.ofMillis(10);

    private record Timer(long dueAt, Runnable task) {}

    private final List<Timer> timers = new CopyOnWriteArrayList<>();
    private final Thread driver = new Thread(this::follow);
    private final AtomicLong now = new AtomicLong();
    private volatile boolean stopped;

    SteppedTime() {
      driver.setDaemon(true);
      driver.start();
    }

    private void follow() {
      while (!stopped) {
        Uninterruptibles.sleepUninterruptibly(STEP);
        advance(STEP);
      }
    }

    void stop() {
      stopped = true;
      Uninterruptibles.joinUninterruptibly(driver);
    }

    void advance(Duration time) {
      for (long step = 0; step < time.dividedBy(STEP); step++) {
        long reached = now.addAndGet(STEP.toNanos());
        for (Timer timer : List.copyOf(timers)) {
          if (timer.dueAt() <= reached && timers.remove(timer)) {
            timer.task().run();
          }
        }
      }
    }

    @Override
    public long nanoTime() {
      return now.get();
    }

    @Override
    public void schedule(Runnable task, Duration delay) {
      timers.add(new Timer(now.get() + delay.toNanos(), task));
    }
  }
}
