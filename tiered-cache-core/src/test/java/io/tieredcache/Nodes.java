package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * The nodes of one test, on a namespace of their own: {@code @RegisterExtension final Nodes nodes =
 * new Nodes()}. After the test it checks that no lease is left in Redis, and closes them.
 */
public final class Nodes implements AfterEachCallback {
  /** How long a test waits for what should take milliseconds, even on a busy machine. */
  public static final Duration PATIENCE = Duration.ofSeconds(20);

  private static final String FIND_LEASES =
      """
      local leased = {}
      for _, key in ipairs(redis.call('KEYS', ARGV[1])) do
        local lease = redis.pcall('GETRANGE', key, 19, 25)
        if type(lease) == 'string' and lease:byte() == 1 and lease ~= '\\1\\0\\0\\0\\0\\0\\0' then
          leased[#leased + 1] = key
        end
      end
      return leased""";

  /** The shared tiers that must behave alike. */
  public enum Store {
    REDIS,
    IN_PROCESS
  }

  private final String namespace = "test-" + UUID.randomUUID();
  private final List<TieredCacheManager> started = new CopyOnWriteArrayList<>();
  private volatile boolean checksLeases;
  private volatile boolean leavesLeases;

  public String namespace() {
    return namespace;
  }

  /** Starts a node on the shared Redis. */
  public TieredCacheManager start() {
    return start(Store.REDIS);
  }

  public TieredCacheManager start(Consumer<ManagerBuilder> settings) {
    return start(Store.REDIS, settings);
  }

  public TieredCacheManager start(Store store) {
    return start(store, builder -> {});
  }

  public TieredCacheManager start(Store store, Consumer<ManagerBuilder> settings) {
    // The auditor would disturb tests that count requests, or delete records behind a node.
    ManagerBuilder builder = TieredCacheManager.builder(namespace).auditsPerSecond(0);
    if (store == Store.REDIS) {
      builder.redis(RedisServer.shared().uri()).redisTimeout(Duration.ofSeconds(10));
      checksLeases = true;
    }
    settings.accept(builder);
    TieredCacheManager node = builder.build();
    started.add(node);
    return node;
  }

  /** Starts a node that Redis tells nothing, so that only polls and replies bring it changes. */
  public TieredCacheManager startWithoutChannels(Consumer<ManagerBuilder> settings) {
    RedisServer redis = RedisServer.shared();
    redis.command("ACL", "SETUSER", "deaf", "on", ">secret", "~*", "+@all", "resetchannels");
    return start(
        settings.andThen(builder -> builder.redis(redis.uri().replace("//", "//deaf:secret@"))));
  }

  /** Starts a node without Redis whose time moves only when the test says so. */
  public TieredCacheManager start(FakeTime time) {
    return start(Store.IN_PROCESS, builder -> builder.timekeeper(time));
  }

  /** Returns once each node has applied all changes so far. */
  public void sync() {
    started.forEach(TieredCacheManager::sync);
  }

  /** Returns the name in Redis of a record, for a cache whose name needs no escaping. */
  public String recordKey(String cache, Object key) {
    return "tc:{" + namespace + "}:" + cache + ":" + key;
  }

  /** For a test that ends, or closes a node, while a load is under way. */
  public void mayLeaveLeases() {
    leavesLeases = true;
  }

  /** Runs a call on a thread of its own. */
  public static <T> CompletableFuture<T> inBackground(Callable<T> call) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Thread thread =
        new Thread(
            () -> {
              try {
                result.complete(call.call());
              } catch (Throwable e) {
                result.completeExceptionally(e);
              }
            },
            "test-caller");
    thread.setDaemon(true);
    thread.start();
    return result;
  }

  /** Repeats an assertion until it holds. */
  public static void eventually(ThrowingRunnable assertion) {
    await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .untilAsserted(assertion);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    Thread.interrupted();
    try {
      if (checksLeases && !leavesLeases && context.getExecutionException().isEmpty()) {
        eventually(() -> assertThat(leasedKeys()).as("leases left in Redis").isEmpty());
      }
    } finally {
      started.forEach(TieredCacheManager::close);
    }
  }

  private List<?> leasedKeys() {
    return (List<?>)
        RedisServer.shared().command("EVAL", FIND_LEASES, "0", "tc:{" + namespace + "}:*");
  }
}
