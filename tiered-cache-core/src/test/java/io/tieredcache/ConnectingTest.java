package io.tieredcache;

import static io.tieredcache.Nodes.PATIENCE;
import static io.tieredcache.Nodes.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Throwables;
import io.tieredcache.testkit.Certificate;
import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.config.NameMapper;
import org.redisson.config.ReadMode;

/** The ways to name a Redis, with credentials and TLS. */
class ConnectingTest {
  private static final String PASSWORD = "s3cret p@ss:/#?%+é";
  private static final String ENCODED = URLEncoder.encode(PASSWORD, UTF_8).replace("+", "%20");

  private static RedisServer guarded;

  @RegisterExtension final Nodes nodes = new Nodes();

  @BeforeAll
  static void startServer() {
    guarded =
        RedisServer.startWithPassword(
            PASSWORD, "user shop on >s3cret ~tc:* +@all", "user other on >s3cret ~other:* +@all");
  }

  @AfterAll
  static void stopServer() {
    guarded.close();
  }

  private static String uri(String credentials, String path) {
    return "redis://" + credentials + "127.0.0.1:" + guarded.port() + path;
  }

  private static void assertWorks(TieredCacheManager node) {
    var cache = node.cache("c", Long.class, String.class).build();
    cache.invalidate(1L);
    assertThat(cache.compute(1L, (key, value) -> "shared")).isEqualTo("shared");
    assertThat(node.health().problems()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({":%s@, '', 0", ":%s@, /, 0", "default:%s@, /3, 3", "shop:s3cret@, /0, 0"})
  void aUriCarriesCredentialsAndTheDatabase(String credentials, String path, String database) {
    assertWorks(nodes.start(builder -> builder.redis(uri(credentials.formatted(ENCODED), path))));

    String exists = "redis.call('SELECT', ARGV[1]) return redis.call('EXISTS', ARGV[2])";
    assertThat(guarded.command("EVAL", exists, "0", database, nodes.recordKey("c", 1)))
        .isEqualTo(1L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ":s3cret@", "nobody:s3cret@", "other:s3cret@"})
  void wrongOrMissingCredentialsFailInBuild(String credentials) {
    assertThatThrownBy(() -> nodes.start(builder -> builder.redis(uri(credentials, ""))))
        .isInstanceOf(StoreException.class)
        .hasMessageContaining("Redis refused")
        .satisfies(e -> assertThat(Throwables.getStackTraceAsString(e)).doesNotContain("s3cret"));
  }

  @Test
  void aNeedlessPasswordOrAMissingDatabaseFailsInBuild() {
    String open = RedisServer.shared().uri();
    for (String uri : List.of(open.replace("//", "//:s3cret@"), open + "/9999")) {
      assertThatThrownBy(() -> nodes.start(builder -> builder.redis(uri)))
          .isInstanceOf(StoreException.class)
          .hasMessageContaining("Redis refused")
          .hasMessageNotContaining("s3cret");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "127.0.0.1:1",
        "http://:s3cret@127.0.0.1:1",
        "redis://:s3cret@",
        "redis://:s3cret@127.0.0.1:99999",
        "redis://:s3cret@127.0.0.1:1/first",
        "redis://:s3cret%@127.0.0.1:1",
        "redis://:s3cret /x@127.0.0.1:1",
        "redis://127.0.0.1:1?password=s3cret"
      })
  void aMalformedUriFailsInBuildWithoutBeingQuoted(String uri) {
    assertThatIllegalArgumentException()
        .isThrownBy(TieredCacheManager.builder("shop").redis(uri)::build)
        .withMessageContaining("redis must look like")
        .satisfies(e -> assertThat(Throwables.getStackTraceAsString(e)).doesNotContain("s3cret"));
  }

  /** Uses the Redis at each URI and then no Redis, and prints how that went. */
  public static void main(String[] uris) {
    for (String uri : uris) {
      try (var node =
          TieredCacheManager.builder("shop").redis(uri).redisTimeout(PATIENCE).build()) {
        node.cache("c", Long.class, String.class).build().put(1L, "value");
        System.out.println("stored");
      } catch (StoreException e) {
        System.out.println(e.getMessage());
      }
    }
    try (var node = TieredCacheManager.builder("alone").build()) {
      node.cache("a", Long.class, String.class).build().put(1L, "value");
      node.cache("b", Long.class, String.class).build().put(1L, "value");
    }
  }

  @Test
  void tlsUsesTheJvmsTrustStoreAndNoLogShowsThePassword(@TempDir Path directory) {
    Path log = directory.resolve("log");
    List<String> options = new ArrayList<>(ChildJvm.QUICK_START);
    options.add("-Djavax.net.ssl.trustStore=" + Certificate.shared().trustStore());
    options.add("-Djavax.net.ssl.trustStorePassword=" + Certificate.STORE_PASSWORD);
    options.add("-Dorg.slf4j.simpleLogger.logFile=" + log);
    options.add("-Dorg.slf4j.simpleLogger.log.io.tieredcache=trace");
    options.add("-Dorg.slf4j.simpleLogger.log.org.redisson=debug");
    try (RedisServer redis = RedisServer.startWithTls(PASSWORD);
        ChildJvm jvm =
            ChildJvm.start(
                options,
                ConnectingTest.class,
                redis.uri().replace("//", "//:" + ENCODED + "@"),
                redis.uri().replace("//", "//:s3cret@"))) {
      assertThat(jvm.receive()).isEqualTo("stored");
      assertThat(jvm.receive()).contains("Redis refused");
      assertThat(jvm.awaitExit()).isZero();
      assertThat(log).content(UTF_8).containsOnlyOnce("has no Redis").doesNotContain("s3cret");
    }
  }

  @Test
  void aConfigBringsItsOwnTrustAndAnUnknownCertificateIsNotTrusted() throws IOException {
    try (RedisServer redis = RedisServer.startWithTls(null)) {
      TieredCacheManager wary = nodes.start(builder -> builder.redis(redis.uri()));
      assertThat(wary.health().isDegraded(Health.Part.REDIS)).isTrue();
      assertThat(redis.command("DBSIZE")).isEqualTo(0L);
      wary.close();

      Config config = small();
      config.setSslTruststore(Certificate.shared().trustStore().toUri().toURL());
      config.setSslTruststorePassword(Certificate.STORE_PASSWORD);
      config.useSingleServer().setAddress(redis.uri()).setConnectionMinimumIdleSize(1);
      try (TieredCacheManager trusting = nodes.start(builder -> builder.redis(config))) {
        assertWorks(trusting);
      }
      assertThat(config.isLazyInitialization()).as("the caller's config is untouched").isFalse();
    }
  }

  @Test
  void aBorrowedClientStaysOpenAndItsNameMapperSplitsNoNamespace() {
    Config config = small();
    config.setNameMapper(
        new NameMapper() {
          @Override
          public String map(String name) {
            return "app:" + name;
          }

          @Override
          public String unmap(String name) {
            return name.substring("app:".length());
          }
        });
    config.useSingleServer().setAddress(RedisServer.shared().uri()).setConnectionMinimumIdleSize(1);
    RedissonClient client = Redisson.create(config);
    try {
      var plain = nodes.start().cache("c", Long.class, String.class).build();
      plain.put(1L, "old");
      try (TieredCacheManager borrower = nodes.start(builder -> builder.redis(client))) {
        assertWorks(borrower);
        nodes.sync();
      }

      assertThat(plain.get(1L)).isEqualTo("shared");
      assertThat(client.getBucket(nodes.namespace()).isExists()).isFalse();
    } finally {
      client.shutdown(0, 2, TimeUnit.SECONDS);
    }
  }

  @Test
  void readsGoToThePrimaryWhateverTheClientsReadMode() {
    try (RedisServer primary = RedisServer.start();
        RedisServer replica = RedisServer.start("replicaof 127.0.0.1 " + primary.port())) {
      eventually(() -> assertThat(replica.info("master_link_status")).isEqualTo("up"));
      Config config = small();
      config
          .useMasterSlaveServers()
          .setMasterAddress(primary.uri())
          .addSlaveAddress(replica.uri())
          .setReadMode(ReadMode.SLAVE)
          .setMasterConnectionMinimumIdleSize(1)
          .setSlaveConnectionMinimumIdleSize(1);
      var writer =
          nodes
              .start(builder -> builder.redis(primary.uri()))
              .cache("c", Long.class, String.class)
              .build();
      writer.put(1L, "old");
      eventually(
          () -> assertThat(replica.command("EXISTS", nodes.recordKey("c", 1))).isEqualTo(1L));
      replica.command("REPLICAOF", "NO", "ONE");
      writer.put(1L, "new");

      try (TieredCacheManager reader = nodes.start(builder -> builder.redis(config))) {
        assertThat(reader.cache("c", Long.class, String.class).build().get(1L)).isEqualTo("new");
      }
    }
  }

  @Test
  void namespacesShareNothing() {
    List<TieredCacheManager> managers =
        Stream.of("", "}:c", "*")
            .map(suffix -> TieredCacheManager.builder(nodes.namespace() + suffix))
            .map(
                builder -> builder.redis(RedisServer.shared().uri()).redisTimeout(PATIENCE).build())
            .toList();
    try {
      for (TieredCacheManager manager : managers) {
        assertThat(manager.cache("c", Long.class, String.class).build().putIfAbsent(1L, "mine"))
            .isNull();
      }
    } finally {
      managers.forEach(TieredCacheManager::close);
    }
  }

  private static Config small() {
    return new Config().setThreads(1).setNettyThreads(1);
  }
}
