package io.tieredcache.internal.redis;

import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.config.Config;
import org.redisson.config.ConstantDelay;

/** Turns what a user knows of Redis into a Redisson client that does not connect yet. */
public final class RedisClients {
  private static final Set<String> SCHEMES = Set.of("redis", "rediss", "valkey", "valkeys");

  /** A client, and whether the manager must shut it down. */
  public record Client(RedissonClient redisson, boolean owned) {
    public void close() {
      if (owned) {
        redisson.shutdown(0, 2, TimeUnit.SECONDS);
      }
    }
  }

  private RedisClients() {}

  public static Client borrow(RedissonClient client) {
    return new Client(client, false);
  }

  public static Client forConfig(Config config) {
    return new Client(Redisson.create(new Config(config).setLazyInitialization(true)), true);
  }

  public static Client forUri(String text) {
    URI uri = parse(text);
    Config config = new Config().setCodec(ByteArrayCodec.INSTANCE).setThreads(1).setNettyThreads(1);
    // Credentials stay out of the address, which Redisson puts into its messages.
    String userInfo = uri.getUserInfo();
    if (userInfo != null) {
      int colon = userInfo.indexOf(':');
      config.setUsername(colon > 0 ? userInfo.substring(0, colon) : null);
      config.setPassword(userInfo.substring(colon + 1));
    }
    String path = uri.getPath();
    config
        .useSingleServer()
        .setAddress(
            uri.getScheme()
                + "://"
                + uri.getHost()
                + ":"
                + (uri.getPort() < 0 ? 6379 : uri.getPort()))
        .setDatabase(path.length() > 1 ? Integer.parseInt(path.substring(1)) : 0)
        .setConnectionMinimumIdleSize(2)
        .setConnectionPoolSize(16)
        .setSubscriptionConnectionMinimumIdleSize(0)
        .setRetryAttempts(0)
        .setConnectTimeout(3_000)
        .setReconnectionDelay(new ConstantDelay(Duration.ofMillis(200)));
    return forConfig(config);
  }

  /** The text may hold a password, so neither it nor the parser's message is passed on. */
  @SuppressWarnings("UnusedException")
  private static URI parse(String text) {
    String problem;
    try {
      URI uri = new URI(text.strip()).parseServerAuthority();
      if (uri.getScheme() == null || !SCHEMES.contains(uri.getScheme())) {
        problem = "its scheme is not redis or rediss";
      } else if (uri.getHost() == null || uri.getPort() > 0xffff) {
        problem = "it has no valid host and port";
      } else if (!uri.getPath().matches("/?|/\\d{1,9}")) {
        problem = "its path is not a database number";
      } else if (uri.getQuery() != null || uri.getFragment() != null) {
        problem = "it has a query or fragment";
      } else {
        return uri;
      }
    } catch (URISyntaxException e) {
      problem = "it is malformed: " + e.getReason() + " at index " + e.getIndex();
    }
    throw new IllegalArgumentException(
        "redis must look like redis://[[user]:password@]host[:port][/database], with the password"
            + " percent-encoded, but "
            + problem);
  }
}
