package io.tieredcache.spring.internal.settings;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The keys of {@code spring.data.redis} that say where Redis is and how to reach it. */
public record RedisProperties(
    @Nullable String url,
    @DefaultValue("localhost") String host,
    @DefaultValue("6379") int port,
    @DefaultValue("0") int database,
    @Nullable String username,
    @Nullable String password,
    @Nullable Duration timeout,
    @Nullable Duration connectTimeout,
    @Nullable String clientName,
    @DefaultValue Group sentinel,
    @DefaultValue Group cluster,
    @DefaultValue Group masterreplica,
    @DefaultValue Ssl ssl) {
  public static final String PREFIX = "spring.data.redis";

  static final String KEYS =
      "url, host, port, database, username, password, timeout, connect-timeout, client-name,"
          + " sentinel.master, sentinel.nodes, sentinel.username, sentinel.password, cluster.nodes,"
          + " masterreplica.nodes, ssl.enabled, ssl.bundle, ssl.verify-hostname";

  /** Several servers. Only sentinels have a master's name and credentials of their own. */
  record Group(
      @DefaultValue List<String> nodes,
      @Nullable String master,
      @Nullable String username,
      @Nullable String password) {
    @Override
    public String toString() {
      return nodes.toString();
    }
  }

  record Ssl(
      @Nullable Boolean enabled,
      @Nullable String bundle,
      @DefaultValue("true") boolean verifyHostname) {}

  public static RedisProperties of(SpringProperties properties) {
    return properties.binder().bindOrCreate(PREFIX, RedisProperties.class);
  }

  /** Leaves out the passwords. */
  @Override
  public String toString() {
    return PREFIX;
  }
}
