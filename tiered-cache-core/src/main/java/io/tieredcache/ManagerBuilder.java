package io.tieredcache;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.adapter.Library;
import io.tieredcache.internal.engine.Node;
import io.tieredcache.internal.engine.NodeSettings;
import io.tieredcache.internal.redis.transport.RedisClients;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Timekeeper;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/**
 * Configures a {@link TieredCacheManager}. Of two calls that set the same thing, the later wins.
 */
public final class ManagerBuilder {
  private final NodeSettings settings;

  ManagerBuilder(String namespace) {
    Library.requireThoseOfCore();
    settings = new NodeSettings(requireNonNull(namespace, "namespace"));
  }

  /**
   * Uses the Redis at an address: a server, a proxy, or any node of a cluster. Without any Redis,
   * the caches are private to this manager.
   *
   * @param uri {@code redis://[[user]:password@]host[:port][/database]}, or {@code rediss://} for
   *     TLS; special characters in the password are percent-encoded
   */
  @CanIgnoreReturnValue
  public ManagerBuilder redis(String uri) {
    requireNonNull(uri, "redis");
    settings.redis = () -> RedisClients.forUri(uri);
    return this;
  }

  /** Uses any Redis that Redisson can reach, Sentinel and Cluster included. */
  @CanIgnoreReturnValue
  public ManagerBuilder redis(Config config) {
    requireNonNull(config, "redis");
    settings.redis = () -> RedisClients.forConfig(config);
    return this;
  }

  /**
   * Uses the servers and threads of the application's own client, and leaves it open on closing.
   * The manager opens its own sockets. A proxy of a client lends only its {@code Config}.
   */
  @CanIgnoreReturnValue
  public ManagerBuilder redis(RedissonClient client) {
    requireNonNull(client, "redis");
    settings.redis = () -> RedisClients.borrow(client);
    return this;
  }

  /** Sets how long Redis may take to answer before it counts as down. The default is 500 ms. */
  @CanIgnoreReturnValue
  public ManagerBuilder redisTimeout(Duration timeout) {
    settings.redisTimeout = requireNonNull(timeout, "redisTimeout");
    return this;
  }

  /**
   * Tells other nodes of changes within milliseconds, and records changes while Redis is down.
   * Without a bus, nodes learn of changes from Redis within two seconds.
   */
  @CanIgnoreReturnValue
  public ManagerBuilder bus(Bus bus) {
    settings.bus = requireNonNull(bus, "bus");
    return this;
  }

  /**
   * Invalidates a second time, after a delay, whatever another site or an outside producer changed.
   * For a site that loads from a database replica, which may lag behind the event.
   */
  @CanIgnoreReturnValue
  public ManagerBuilder repeatInvalidationsAfter(Duration delay) {
    settings.repeatInvalidationsAfter = requireNonNull(delay, "repeatInvalidationsAfter");
    return this;
  }

  /**
   * Bounds the bytes that expired records take in Redis, over all caches of the namespace. Past it,
   * a background sweep removes the longest-expired. The default is 1 GiB. Where Redis has a {@code
   * maxmemory}, they also take no more than they leave free.
   */
  @CanIgnoreReturnValue
  public ManagerBuilder backupBudget(long bytes) {
    settings.backupBudget = bytes;
    return this;
  }

  /**
   * Bounds this node's background refreshes in progress, over all caches. One cache may take half
   * of them, and a bulk query counts as one. The default is 32.
   */
  @CanIgnoreReturnValue
  public ManagerBuilder maximumConcurrentRefreshes(int refreshes) {
    settings.maximumConcurrentRefreshes = refreshes;
    return this;
  }

  /** Allows values of all caches to hold classes of these packages and their sub-packages. */
  @CanIgnoreReturnValue
  public ManagerBuilder allowPackages(String... packages) {
    settings.allowedPackages.addAll(List.of(packages));
    return this;
  }

  /** Sets where the classes of keys and values are found. The default is the context loader. */
  @CanIgnoreReturnValue
  public ManagerBuilder classLoader(ClassLoader classLoader) {
    settings.classLoader = requireNonNull(classLoader, "classLoader");
    return this;
  }

  /**
   * Sets where listeners run, and loaders for which no blocking caller waits. Its tasks may block.
   * What it rejects, and a load that another loader waits for, may run on the pool that the manager
   * owns, which is also the default.
   */
  @CanIgnoreReturnValue
  public ManagerBuilder executor(Executor executor) {
    settings.executor = requireNonNull(executor, "executor");
    return this;
  }

  /** Replaces the clock and timers. Deadlines of records in Redis still follow Redis's clock. */
  @CanIgnoreReturnValue
  public ManagerBuilder timekeeper(Timekeeper timekeeper) {
    settings.timekeeper = requireNonNull(timekeeper, "timekeeper");
    return this;
  }

  /**
   * Connects, and returns the manager. If Redis or the bus is down, the manager starts degraded
   * after a few seconds at most, and recovers by itself.
   *
   * @throws IllegalArgumentException if a setting is invalid
   * @throws StoreException if Redis refuses the credentials, or a command that the cache needs
   */
  public TieredCacheManager build() {
    settings.validate();
    return Node.start(settings);
  }
}
