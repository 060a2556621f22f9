package io.tieredcache.spring;

import static io.tieredcache.spring.Apps.bootType;
import static io.tieredcache.spring.Apps.cache;
import static io.tieredcache.spring.Instance.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.config.Settings;
import io.tieredcache.spring.internal.compat.ConnectionBean;
import io.tieredcache.spring.internal.settings.KafkaConnection;
import io.tieredcache.spring.internal.settings.RedisConnection;
import io.tieredcache.spring.internal.settings.RedisProperties;
import io.tieredcache.spring.internal.settings.SpringProperties;
import io.tieredcache.testkit.Certificate;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisCluster;
import io.tieredcache.testkit.RedisSentinel;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.testcontainers.service.connection.ServiceConnection;
import org.springframework.boot.testcontainers.service.connection.ServiceConnectionAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.mock.env.MockEnvironment;
import org.springframework.util.StringUtils;
import org.testcontainers.containers.Container;

/** An application that has told Spring where Redis and Kafka are need not say it again. */
class SpringConnectionsTest {
  private static final String REDIS = "spring.data.redis.";

  private final ApplicationContextRunner app = Apps.caching();

  private static String[] at(RedisServer server) {
    return new String[] {REDIS + "host=127.0.0.1", REDIS + "port=" + server.port()};
  }

  private static String nodes(List<String> uris) {
    return String.join(",", uris).replace("redis://", "");
  }

  /** Returns the namespace in which the application has stored an entry. */
  private static String store(BeanFactory beans) {
    cache(beans, "notes").put("key", "value");
    return beans.getBean(TieredCacheManager.class).namespace();
  }

  private static void assertStoresIn(List<RedisServer> servers, ApplicationContextRunner app) {
    app.run(
        context -> {
          String pattern = "*" + store(context) + "*:notes:*";
          assertThat(servers)
              .anyMatch(server -> !((List<?>) server.command("KEYS", pattern)).isEmpty());
        });
  }

  @Test
  void theManualsSettingsAreEnough() throws IOException {
    String page = Files.readString(Path.of("../../docs/spring-boot.md"));
    String settings =
        StringUtils.delimitedListToStringArray(page, "```")[1].replaceFirst("properties\n", "");
    try (RedisServer server = RedisServer.start()) {
      assertStoresIn(
          List.of(server),
          app.withPropertyValues(settings.split("\n"))
              .withPropertyValues("REDIS_HOST=127.0.0.1", "REDIS_PORT=" + server.port()));
    }
  }

  @Test
  void hostUserAndDatabase() {
    try (RedisServer server = RedisServer.startWithPassword("admin")) {
      server.command("ACL", "SETUSER", "shop", "on", ">p@ss:+word", "~*", "&*", "+@all");
      app.withPropertyValues(at(server))
          .withPropertyValues(
              "spring.cache.type=redis",
              REDIS + "username=shop",
              REDIS + "password=p@ss:+word",
              REDIS + "clientName=till",
              REDIS + "database=3")
          .run(
              context -> {
                store(context);
                assertThat(String.valueOf(server.command("CLIENT", "LIST"))).contains("name=till");
              });
      app.withPropertyValues(
              REDIS + "url=redis://shop:p%40ss:+word@127.0.0.1:" + server.port() + "/5",
              REDIS + "password=overridden")
          .run(SpringConnectionsTest::store);

      assertThat(String.valueOf(server.command("INFO", "keyspace")))
          .contains("db3:", "db5:")
          .doesNotContain("db0:");
    }
  }

  @Test
  void sentinel() {
    try (RedisSentinel group = RedisSentinel.start()) {
      assertStoresIn(
          List.of(group.primary()),
          app.withPropertyValues(
              REDIS + "sentinel.master=" + group.masterName(),
              REDIS + "sentinel.nodes=" + nodes(group.sentinelUris())));
      assertStoresIn(
          List.of(group.primary()),
          Apps.caching()
              .withPropertyValues(
                  REDIS
                      + "masterreplica.nodes="
                      + nodes(List.of(group.replicas().get(0).uri(), group.primary().uri()))));
    }
  }

  @Test
  void cluster() {
    try (RedisCluster cluster = RedisCluster.start()) {
      assertStoresIn(
          cluster.primaries(),
          app.withPropertyValues(REDIS + "cluster.nodes=" + nodes(cluster.uris())));
    }
  }

  private static String[] trustingBundle() {
    return new String[] {
      "spring.ssl.bundle.jks.ours.truststore.location=file:" + Certificate.shared().trustStore(),
      "spring.ssl.bundle.jks.ours.truststore.password=" + Certificate.STORE_PASSWORD
    };
  }

  @Test
  void sslBundle() {
    try (RedisServer server = RedisServer.startWithTls("secret")) {
      assertStoresIn(
          List.of(server),
          app.withPropertyValues(at(server))
              .withPropertyValues(trustingBundle())
              .withPropertyValues(REDIS + "password=secret", REDIS + "ssl.bundle=ours"));

      app.withPropertyValues(REDIS + "url=rediss://:secret@127.0.0.1:" + server.port())
          .run(
              context ->
                  assertThat(context.getBean(TieredCacheManager.class).health().isHealthy())
                      .as("without the bundle, the certificate is not trusted")
                      .isFalse());
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "redis://:hunter2@127.0.0.1:9/db",
        "redis://:hunter2 @127.0.0.1",
        ":hunter2@127.0.0.1"
      })
  void aBadUrlIsNamedWithoutItsPassword(String url) {
    app.withPropertyValues(REDIS + "url=" + url)
        .run(
            context ->
                assertThat(Throwables.getStackTraceAsString(context.getStartupFailure()))
                    .contains("spring.data.redis.url")
                    .doesNotContain("hunter2"));
  }

  /** Boot's own reading of the properties is the reference, and stands for any such bean. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "host=::1 port=7 database=2 username=u password=p",
        "url=redis://u:p@127.0.0.1:7/4 ssl.enabled=true",
        "sentinel.master=m sentinel.nodes=127.0.0.1:7,127.0.0.1:8 sentinel.password=s database=1",
        "cluster.nodes=127.0.0.1:7,127.0.0.1:8 password=p ssl.enabled=true"
      })
  void connectionDetailsMeanWhatTheirPropertiesMean(String lines) {
    MockEnvironment environment = new MockEnvironment();
    Splitter.on(' ')
        .withKeyValueSeparator('=')
        .split(lines)
        .forEach((key, value) -> environment.setProperty(REDIS + key, value));
    Object bootsProperties =
        Binder.get(environment)
            .bindOrCreate(
                RedisProperties.PREFIX,
                bootType(
                    "autoconfigure.data.redis.RedisProperties",
                    "data.redis.autoconfigure.DataRedisProperties"));
    Class<?> bootsDetails =
        bootType(
            "autoconfigure.data.redis.PropertiesRedisConnectionDetails",
            "data.redis.autoconfigure.PropertiesDataRedisConnectionDetails");
    Object details =
        BeanUtils.instantiateClass(
            bootsDetails.getDeclaredConstructors()[0], bootsProperties, null);
    RedisProperties none = RedisProperties.of(SpringProperties.all(new MockEnvironment()));
    RedisProperties given = RedisProperties.of(SpringProperties.all(environment));

    assertThat(new RedisConnection(none, new ConnectionBean(details)))
        .usingRecursiveComparison()
        .ignoringFields("properties")
        .withEqualsForType((a, b) -> (a == null) == (b == null), SslBundle.class)
        .isEqualTo(new RedisConnection(given, new DefaultListableBeanFactory()));
  }

  @Test
  void connectionDetailsOverrideSpringsPropertiesButNotOurs() throws Exception {
    Class<?> type =
        bootType(
            "autoconfigure.data.redis.RedisConnectionDetails",
            "data.redis.autoconfigure.DataRedisConnectionDetails");
    try (RedisServer other = RedisServer.start()) {
      Object server =
          type.getMethod("getStandalone")
              .getReturnType()
              .getMethod("of", String.class, int.class)
              .invoke(null, "127.0.0.1", other.port());
      ApplicationContextRunner detailed = Apps.withStub(app, type, Map.of("getStandalone", server));

      assertStoresIn(List.of(other), detailed.withPropertyValues(at(RedisServer.shared())));
      assertStoresIn(
          List.of(RedisServer.shared()),
          detailed.withPropertyValues("tieredcache.redis=" + RedisServer.shared().uri()));
    }
  }

  static class WithContainer {
    @Bean
    @ServiceConnection(name = "redis")
    Container<?> container() {
      return Apps.stub(
          Container.class,
          Map.of("getHost", "127.0.0.1", "getMappedPort", RedisServer.shared().port()));
    }
  }

  @Test
  void aServiceConnectionOverridesEveryProperty() {
    ApplicationContextRunner contained =
        app.withConfiguration(AutoConfigurations.of(ServiceConnectionAutoConfiguration.class))
            .withUserConfiguration(WithContainer.class)
            .withPropertyValues("tieredcache.redis=${ONLY_IN_PRODUCTION}");

    assertStoresIn(List.of(RedisServer.shared()), contained);
    assertStoresIn(
        List.of(RedisServer.shared()),
        contained
            .withPropertyValues("spring.application.name=" + UUID.randomUUID())
            .withClassLoader(new FilteredClassLoader("org.springframework.boot.data.redis")));
  }

  @Test
  void theBusUsesSpringsKafkaOnlyOnceItIsAskedFor() {
    ApplicationContextRunner withKafka =
        app.withPropertyValues(at(RedisServer.shared()))
            .withPropertyValues(
                "spring.kafka.bootstrap-servers=" + KafkaServer.shared().bootstrapServers());

    withKafka.run(
        context -> assertThat(context.getBean(Settings.class).toString()).doesNotContain("kafka"));
    withKafka
        .withPropertyValues("tieredcache.kafka=true")
        .run(SpringConnectionsTest::assertPublishes);
  }

  private static void assertPublishes(BeanFactory beans) {
    await()
        .atMost(PATIENCE)
        .until(
            () -> {
              cache(beans, "notes").evict("key");
              return beans.getBean(TieredCacheManager.class).stats().eventsPublished() > 0;
            });
  }

  @Test
  void theBusLogsInWithSpringsBundleAndJaas() {
    try (KafkaServer kafka =
        KafkaServer.builder()
            .user("shop", "secret")
            .property("allow.everyone.if.no.acl.found", "true")
            .start()) {
      app.withPropertyValues(at(RedisServer.shared()))
          .withPropertyValues(trustingBundle())
          .withPropertyValues(
              "tieredcache.kafka=true",
              "spring.kafka.producer.bootstrap-servers=" + kafka.bootstrapServers(),
              "spring.kafka.security.protocol=SASL_SSL",
              "spring.kafka.ssl.bundle=ours",
              "spring.kafka.properties.sasl.mechanism=GSSAPI",
              "tieredcache.kafka-properties.sasl.mechanism=PLAIN",
              "spring.kafka.jaas.enabled=true",
              "spring.kafka.jaas.login-module=org.apache.kafka.common.security.plain.PlainLoginModule",
              "spring.kafka.jaas.options.username=shop",
              "spring.kafka.jaas.options.password=secret")
          .run(SpringConnectionsTest::assertPublishes);
    }
  }

  @Test
  void kafkasConnectionDetailsNameTheBrokersAndPropertiesTheRest() {
    Class<?> type =
        bootType(
            "autoconfigure.kafka.KafkaConnectionDetails",
            "kafka.autoconfigure.KafkaConnectionDetails");
    Path store = Certificate.shared().trustStore();
    Apps.withStub(
            new ApplicationContextRunner(),
            type,
            Map.of("getBootstrapServers", List.of("127.0.0.1:8")))
        .withPropertyValues(
            "spring.kafka.bootstrap-servers=127.0.0.1:7",
            "spring.kafka.ssl.trust-store-location=file:" + store,
            "spring.kafka.ssl.trustStorePassword=secret",
            "spring.kafka.producer.acks=0")
        .run(
            context ->
                assertThat(
                        KafkaConnection.of(
                            SpringProperties.all(context.getEnvironment()),
                            context.getBeanFactory()))
                    .containsOnly(
                        Map.entry("bootstrap.servers", List.of("127.0.0.1:8")),
                        Map.entry("ssl.truststore.location", store.toString()),
                        Map.entry("ssl.truststore.password", "secret")));
  }
}
