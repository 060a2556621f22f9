package io.tieredcache.spring.internal.settings;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import com.google.common.net.HostAndPort;
import io.tieredcache.spring.internal.compat.ConnectionBean;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.config.BaseConfig;
import org.redisson.config.BaseMasterSlaveServersConfig;
import org.redisson.config.Config;
import org.redisson.config.SslVerificationMode;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.util.StringUtils;

/** The Redis that Spring Data Redis would use, whether properties or a bean describe it. */
public final class RedisConnection {
  private static final int DEFAULT_PORT = 6379;
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(3);
  private static final int SCAN_MILLIS = 1_000;
  private static final int PING_MILLIS = 5_000;

  private enum Topology {
    STANDALONE,
    SENTINEL,
    CLUSTER,
    MASTER_REPLICA
  }

  private final RedisProperties properties;
  private Topology topology = Topology.STANDALONE;
  private List<HostAndPort> nodes = List.of();
  private int database;
  private @Nullable String username;
  private @Nullable String password;
  private @Nullable String master;
  private @Nullable String sentinelUsername;
  private @Nullable String sentinelPassword;
  private @Nullable SslBundle ssl;

  public RedisConnection(RedisProperties properties, BeanFactory beans) {
    this.properties = properties;
    String bundle = Strings.emptyToNull(properties.ssl().bundle());
    if (requireNonNullElse(properties.ssl().enabled(), bundle != null)) {
      ssl =
          bundle == null
              ? SslBundle.systemDefault()
              : beans.getBean(SslBundles.class).getBundle(bundle);
    }
    String url = Strings.nullToEmpty(properties.url()).strip();
    if (url.isEmpty()) {
      nodes = List.of(HostAndPort.fromParts(properties.host().strip(), properties.port()));
      database = properties.database();
      username = properties.username();
      password = properties.password();
    } else {
      readUrl(url);
    }
    if (!properties.sentinel().nodes().isEmpty()
        || StringUtils.hasText(properties.sentinel().master())) {
      readGroup(Topology.SENTINEL, properties.sentinel());
      master = properties.sentinel().master();
      sentinelUsername = properties.sentinel().username();
      sentinelPassword = properties.sentinel().password();
      if (nodes.isEmpty() || !StringUtils.hasText(master)) {
        throw new IllegalArgumentException(
            "spring.data.redis.sentinel needs both its master and its nodes");
      }
    } else if (!properties.cluster().nodes().isEmpty()) {
      readGroup(Topology.CLUSTER, properties.cluster());
    } else if (!properties.masterreplica().nodes().isEmpty()) {
      readGroup(Topology.MASTER_REPLICA, properties.masterreplica());
    }
  }

  /** The bean names the servers, and the properties only tune the client. */
  public RedisConnection(RedisProperties properties, ConnectionBean details) {
    this.properties = properties;
    username = details.get("username", String.class);
    password = details.get("password", String.class);
    ConnectionBean servers =
        part(details, "sentinel", Topology.SENTINEL)
            .or(() -> part(details, "cluster", Topology.CLUSTER))
            .or(() -> part(details, "masterReplica", Topology.MASTER_REPLICA))
            .or(() -> part(details, "standalone", Topology.STANDALONE))
            .orElseThrow(
                () -> new IllegalArgumentException("Redis's ConnectionDetails name no server"));
    nodes =
        (topology == Topology.STANDALONE ? List.of(servers) : servers.parts("nodes"))
            .stream().map(RedisConnection::addressOf).toList();
    database = requireNonNullElse(servers.get("database", Integer.class), 0);
    master = servers.get("master", String.class);
    sentinelUsername = servers.get("username", String.class);
    sentinelPassword = servers.get("password", String.class);
    // Boot 3 keeps the bundle with the servers.
    ssl =
        Optional.ofNullable(servers.get("sslBundle", SslBundle.class))
            .orElse(details.get("sslBundle", SslBundle.class));
  }

  private Optional<ConnectionBean> part(ConnectionBean details, String name, Topology meaning) {
    Optional<ConnectionBean> part = details.part(name);
    part.ifPresent(found -> topology = meaning);
    return part;
  }

  private static HostAndPort addressOf(ConnectionBean node) {
    return HostAndPort.fromParts(
        requireNonNull(node.get("host", String.class)),
        requireNonNull(node.get("port", Integer.class)));
  }

  private void readGroup(Topology kind, RedisProperties.Group group) {
    topology = kind;
    nodes =
        group.nodes().stream()
            .map(node -> HostAndPort.fromString(node.strip()).withDefaultPort(DEFAULT_PORT))
            .toList();
  }

  @SuppressWarnings("UnusedException") // The parser's message quotes the password.
  private void readUrl(String text) {
    URI url;
    try {
      url = new URI(text);
    } catch (URISyntaxException e) {
      throw invalidUrl();
    }
    if (url.getHost() == null
        || !String.valueOf(url.getScheme()).matches("rediss?")
        || !url.getPath().matches("/?|/\\d{1,9}")) {
      throw invalidUrl();
    }
    nodes =
        List.of(
            HostAndPort.fromParts(url.getHost(), url.getPort() < 0 ? DEFAULT_PORT : url.getPort()));
    database = url.getPath().length() > 1 ? Integer.parseInt(url.getPath().substring(1)) : 0;
    String credentials = Strings.nullToEmpty(url.getUserInfo());
    int colon = credentials.indexOf(':');
    username = credentials.substring(0, Math.max(colon, 0));
    password = credentials.substring(colon + 1);
    if (ssl == null && url.getScheme().equals("rediss")) {
      ssl = SslBundle.systemDefault();
    }
  }

  private static IllegalArgumentException invalidUrl() {
    return new IllegalArgumentException(
        "spring.data.redis.url must look like redis://[[user]:password@]host[:port][/database],"
            + " or rediss:// for TLS, with the password percent-encoded");
  }

  /** Returns the servers as Redisson takes them, with no more threads than the cache needs. */
  Config toConfig() {
    Config config = new Config().setCodec(ByteArrayCodec.INSTANCE).setThreads(1).setNettyThreads(3);
    BaseConfig<?> servers = addServers(config);
    servers.setPingConnectionInterval(PING_MILLIS);
    servers.setConnectTimeout(
        Math.toIntExact(
            requireNonNullElse(properties.connectTimeout(), CONNECT_TIMEOUT).toMillis()));
    servers.setClientName(Strings.emptyToNull(properties.clientName()));
    if (servers instanceof BaseMasterSlaveServersConfig<?> pooled) {
      // The cache has sockets of its own, and Redisson would keep 24 idle ones to each server.
      pooled.setMasterConnectionMinimumIdleSize(1);
      pooled.setSlaveConnectionMinimumIdleSize(1);
      pooled.setSubscriptionConnectionMinimumIdleSize(0);
    }
    try {
      secure(config);
    } catch (NoSuchMethodError redisson3) {
      secure(servers);
    }
    return config;
  }

  private BaseConfig<?> addServers(Config config) {
    String scheme = ssl == null ? "redis://" : "rediss://";
    String[] addresses = nodes.stream().map(node -> scheme + node).toArray(String[]::new);
    return switch (topology) {
      case STANDALONE -> config.useSingleServer().setAddress(addresses[0]).setDatabase(database);
      case CLUSTER ->
          config
              .useClusterServers()
              .addNodeAddress(addresses)
              .setScanInterval(SCAN_MILLIS)
              .setCheckSlotsCoverage(false);
      case MASTER_REPLICA ->
          config.useReplicatedServers().addNodeAddress(addresses).setDatabase(database);
      case SENTINEL ->
          config
              .useSentinelServers()
              .addSentinelAddress(addresses)
              .setMasterName(master)
              .setDatabase(database)
              .setSentinelUsername(Strings.emptyToNull(sentinelUsername))
              .setSentinelPassword(Strings.emptyToNull(sentinelPassword))
              .setCheckSentinelsList(false); // Spring Data Redis is content with one sentinel.
    };
  }

  private void secure(Config config) {
    config.setUsername(Strings.emptyToNull(username)).setPassword(Strings.emptyToNull(password));
    if (ssl != null) {
      config
          .setSslKeyManagerFactory(ssl.getManagers().getKeyManagerFactory())
          .setSslTrustManagerFactory(ssl.getManagers().getTrustManagerFactory())
          .setSslProtocols(ssl.getOptions().getEnabledProtocols())
          .setSslCiphers(ssl.getOptions().getCiphers())
          .setSslVerificationMode(
              properties.ssl().verifyHostname()
                  ? SslVerificationMode.STRICT
                  : SslVerificationMode.CA_ONLY);
    }
  }

  /** Redisson 3 keeps these with the servers, where Redisson 4 warns of them. */
  @SuppressWarnings("deprecation")
  private void secure(BaseConfig<?> servers) {
    servers.setUsername(Strings.emptyToNull(username));
    servers.setPassword(Strings.emptyToNull(password));
    if (ssl != null) {
      servers.setSslKeyManagerFactory(ssl.getManagers().getKeyManagerFactory());
      servers.setSslTrustManagerFactory(ssl.getManagers().getTrustManagerFactory());
      servers.setSslProtocols(ssl.getOptions().getEnabledProtocols());
      servers.setSslCiphers(ssl.getOptions().getCiphers());
      servers.setSslEnableEndpointIdentification(properties.ssl().verifyHostname());
    }
  }

  /** Leaves out the credentials. */
  @Override
  public String toString() {
    return Ascii.toLowerCase(topology.name()).replace('_', '-') + " " + nodes;
  }
}
