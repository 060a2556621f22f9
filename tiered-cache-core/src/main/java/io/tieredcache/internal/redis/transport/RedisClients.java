package io.tieredcache.internal.redis.transport;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.HostAndPort;
import io.tieredcache.internal.l2.RefusedException;
import io.tieredcache.internal.runtime.Futures;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.config.BaseConfig;
import org.redisson.config.ClusterServersConfig;
import org.redisson.config.Config;
import org.redisson.config.SingleServerConfig;

/** Turns what a user knows of Redis into a Redisson client that does not connect yet. */
public final class RedisClients {
  private static final Set<String> SCHEMES = Set.of("redis", "rediss", "valkey", "valkeys");

  /** A client, and whether the manager must shut it down. */
  public record Client(Redisson redisson, boolean owned) {

    public void close() {
      if (owned) {
        redisson.shutdown(0, 2, TimeUnit.SECONDS);
      }
    }
  }

  private RedisClients() {}

  /** A wrapper, such as a container's proxy, hides its servers, and so lends only its settings. */
  public static Client borrow(RedissonClient client) {
    RedissonVersions.checkInternals();
    return client instanceof Redisson own ? new Client(own, false) : forConfig(client.getConfig());
  }

  public static Client forConfig(Config config) {
    RedissonVersions.checkInternals();
    Config copy = new Config(config).setLazyInitialization(true);
    if (copy.isSingleConfig()) {
      // The manager keeps its sockets outside the pool. But with none in it, Redisson neither
      // cleans up after a failed start nor lets one be interrupted.
      recoverPromptly(
          copy.useSingleServer()
              .setConnectionMinimumIdleSize(1)
              .setSubscriptionConnectionMinimumIdleSize(0));
    } else if (copy.isSentinelConfig()) {
      recoverPromptly(copy.useSentinelServers());
    } else if (copy.isClusterConfig()) {
      recoverPromptly(copy.useClusterServers());
    }
    return new Client(createWithoutInheritance(copy), true);
  }

  /**
   * Redisson starts threads at once, which would inherit the tenant of whoever builds a manager.
   */
  private static Redisson createWithoutInheritance(Config config) {
    return Futures.await(
        CompletableFuture.supplyAsync(
            () -> (Redisson) Redisson.create(config),
            task -> new Thread(null, task, "tiered-cache-start", 0, false).start()));
  }

  /** Returns a client for the whole cluster, with the settings of a client for one of its nodes. */
  static Client forClusterOf(Config oneNode) {
    WithoutSingleServer config = new WithoutSingleServer(oneNode);
    SingleServerConfig node = config.removeSingleServer();
    if (node.getDatabase() != 0) {
      throw new RefusedException("the address belongs to a cluster, which needs database 0");
    }
    ClusterServersConfig cluster = config.useClusterServers();
    RedissonVersions.copyCommonSettings(node, cluster);
    cluster.addNodeAddress(node.getAddress()).setScanInterval(1_000).setCheckSlotsCoverage(false);
    cluster.setMasterConnectionMinimumIdleSize(1).setSlaveConnectionMinimumIdleSize(1);
    cluster.setSubscriptionConnectionMinimumIdleSize(0);
    return forConfig(config);
  }

  /** Only a subclass may take the server out of a config, which refuses a second kind. */
  private static final class WithoutSingleServer extends Config {
    WithoutSingleServer(Config original) {
      super(original);
    }

    SingleServerConfig removeSingleServer() {
      SingleServerConfig server = getSingleServerConfig();
      setSingleServerConfig(null);
      return server;
    }
  }

  /** The manager retries by itself, and Redisson's back-off would only prolong an outage. */
  private static void recoverPromptly(BaseConfig<?> servers) {
    servers.setRetryAttempts(0);
    RedissonVersions.setReconnectionDelay(servers, Duration.ofMillis(200));
  }

  public static Client forUri(String text) {
    URI uri = parse(text);
    Config config = new Config().setCodec(ByteArrayCodec.INSTANCE).setThreads(1);
    // Redisson hands every second thread a socket, so with three the large values get their own.
    config.setNettyThreads(3);
    // Credentials stay out of the address, which Redisson puts into its messages.
    String authority = uri.getRawAuthority();
    int at = authority.lastIndexOf('@');
    if (at >= 0) {
      String userInfo = authority.substring(0, at);
      int colon = userInfo.indexOf(':');
      RedissonVersions.setCredentials(
          config,
          config.useSingleServer(),
          colon > 0 ? decode(userInfo.substring(0, colon)) : null,
          decode(userInfo.substring(colon + 1)));
    }
    String path = uri.getPath();
    config
        .useSingleServer()
        .setAddress(uri.getScheme() + "://" + serverOf(authority.substring(at + 1)))
        .setDatabase(path.length() > 1 ? Integer.parseInt(path.substring(1)) : 0)
        .setPingConnectionInterval(5_000) // Finds connections that the network dropped silently.
        .setConnectTimeout(3_000);
    return forConfig(config);
  }

  private static String decode(String percentEncoded) {
    return URLDecoder.decode(percentEncoded.replace("+", "%2B"), UTF_8);
  }

  /** {@link URI} would refuse the underscore that container names often have. */
  @SuppressWarnings("UnusedException")
  private static HostAndPort serverOf(String text) {
    try {
      HostAndPort server = HostAndPort.fromString(text).requireBracketsForIPv6();
      checkArgument(!server.getHost().isEmpty());
      return server.withDefaultPort(6379);
    } catch (IllegalArgumentException e) {
      throw invalid("it has no valid host and port");
    }
  }

  @SuppressWarnings("UnusedException")
  private static URI parse(String text) {
    URI uri;
    try {
      uri = new URI(text.strip());
    } catch (URISyntaxException e) {
      throw invalid("it is malformed: " + e.getReason() + " at index " + e.getIndex());
    }
    if (uri.getScheme() == null || !SCHEMES.contains(uri.getScheme())) {
      throw invalid("its scheme is not redis or rediss");
    } else if (uri.getRawAuthority() == null) {
      throw invalid("it has no valid host and port");
    } else if (!uri.getPath().matches("/?|/\\d{1,9}")) {
      throw invalid("its path is not a database number");
    } else if (uri.getQuery() != null || uri.getFragment() != null) {
      throw invalid("it has a query or fragment");
    }
    return uri;
  }

  /** The text may hold a password, so neither it nor a parser's message is passed on. */
  private static IllegalArgumentException invalid(String problem) {
    return new IllegalArgumentException(
        "redis must look like redis://[[user]:password@]host[:port][/database], with the password"
            + " percent-encoded, but "
            + problem);
  }
}
