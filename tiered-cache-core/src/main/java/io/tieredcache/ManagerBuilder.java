package io.tieredcache;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.RowSource;
import io.tieredcache.spi.Timekeeper;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.time.Duration;
import java.util.concurrent.Executor;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/**
 * Configures a {@link TieredCacheManager}. Of two calls that set the same thing, the later wins.
 */
public abstract class ManagerBuilder {
  private static final String IMPLEMENTATION =
      "io.tieredcache.internal.manager.DefaultManagerBuilder";

  /** Only this library extends the class. Get a builder from {@link TieredCacheManager#builder}. */
  protected ManagerBuilder() {}

  /**
   * This is the API's only link to its implementation. The lookup searches this class's own loader
   * and module, so it depends on neither the context class loader nor a service file.
   */
  static ManagerBuilder create(String namespace) {
    try {
      MethodHandles.Lookup lookup = MethodHandles.lookup();
      MethodType signature = MethodType.methodType(void.class, String.class);
      return (ManagerBuilder)
          lookup.findConstructor(lookup.findClass(IMPLEMENTATION), signature).invoke(namespace);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new LinkageError("The jar of Tiered Cache lacks " + IMPLEMENTATION, e);
    }
  }

  /**
   * Uses the Redis at an address: a server, a proxy, or any node of a cluster. Without any Redis,
   * the caches are private to this manager.
   *
   * @param uri {@code redis://[[user]:password@]host[:port][/database]}, or {@code rediss://} for
   *     TLS; special characters in the password are percent-encoded
   */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder redis(String uri);

  /** Uses any Redis that Redisson can reach, Sentinel and Cluster included. */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder redis(Config config);

  /**
   * Uses the servers and threads of the application's own client, and leaves it open on closing.
   * The manager opens its own sockets. A proxy of a client lends only its {@code Config}.
   */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder redis(RedissonClient client);

  /** Sets how long Redis may take to answer before it counts as down. The default is 500 ms. */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder redisTimeout(Duration timeout);

  /**
   * Tells other nodes of changes within milliseconds, and records changes while Redis is down.
   * Without a bus, nodes learn of changes from Redis within two seconds.
   */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder bus(Bus bus);

  /**
   * Names the log of the database's row changes, for Hibernate's regions and for the caches that
   * {@linkplain CacheBuilder#followKey(String, String) follow} a table.
   */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder rowSource(RowSource source);

  /**
   * Invalidates a second time, after a delay, whatever another site, an outside producer or a
   * followed row changed. For a site that loads from a database replica, which may lag behind the
   * event.
   */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder repeatInvalidationsAfter(Duration delay);

  /**
   * Bounds the bytes that expired records take in Redis, over all caches of the namespace. Past it,
   * a background sweep removes the longest-expired. The default is 1 GiB. Where Redis has a {@code
   * maxmemory}, they also take no more than they leave free.
   */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder backupBudget(long bytes);

  /**
   * Bounds this node's background refreshes in progress, over all caches. One cache may take half
   * of them, and a bulk query counts as one. The default is 32.
   */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder maximumConcurrentRefreshes(int refreshes);

  /**
   * Sets how many of the entries that L1 answers with are compared to Redis in a second, over all
   * caches. A stale one is logged and invalidated, and one that Redis no longer holds expires. The
   * default is 10, and 0 turns that off.
   */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder auditsPerSecond(int entries);

  /** Allows values of all caches to hold classes of these packages and their sub-packages. */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder allowPackages(String... packages);

  /** Sets where the classes of keys and values are found. The default is the context loader. */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder classLoader(ClassLoader classLoader);

  /**
   * Sets where listeners run, and loaders for which no blocking caller waits. Its tasks may block.
   * What it rejects, and a load that another loader waits for, may run on the pool that the manager
   * owns, which is also the default.
   */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder executor(Executor executor);

  /**
   * Names this node in the reports of an {@link Inspector}. The default is the process id and the
   * host, as in {@code 7@shop-5d9c}.
   */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder nodeName(String name);

  /** Replaces the clock and timers. Deadlines of records in Redis still follow Redis's clock. */
  @CanIgnoreReturnValue
  public abstract ManagerBuilder timekeeper(Timekeeper timekeeper);

  /**
   * Connects, and returns the manager. If Redis or the bus is down, the manager starts degraded
   * after a few seconds at most, and recovers by itself.
   *
   * @throws IllegalArgumentException if a setting is invalid
   * @throws StoreException if Redis refuses the credentials, or a command that the cache needs
   */
  public abstract TieredCacheManager build();
}
