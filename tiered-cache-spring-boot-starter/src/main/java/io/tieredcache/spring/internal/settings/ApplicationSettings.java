package io.tieredcache.spring.internal.settings;

import com.google.common.base.Ascii;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.adapter.Messages;
import io.tieredcache.config.Settings;
import io.tieredcache.spring.internal.compat.ConnectionBean;
import io.tieredcache.spring.internal.compat.OptionalType;
import io.tieredcache.spring.internal.compat.TestSlice;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;

/**
 * The {@code tieredcache} keys of Spring's environment, completed by what the application has told
 * Spring Data Redis and Spring Kafka.
 */
public final class ApplicationSettings {
  private static final Logger log = LoggerFactory.getLogger(ApplicationSettings.class);

  public static final String REDIS = "tieredcache.redis";

  private static final String KAFKA = "tieredcache.kafka";
  private static final String IN_PROCESS = "in-process";

  public final Settings settings;

  public final SpringCacheProperties springCache;
  final ConfigurableListableBeanFactory beans;
  final SpringProperties serverProperties;
  private final Environment environment;
  private final boolean inSlice;
  final boolean hasClient;
  private final @Nullable RedisConnection springsRedis;
  private final Map<String, @Nullable Object> flat = new LinkedHashMap<>();

  public ApplicationSettings(Environment environment, ConfigurableListableBeanFactory beans) {
    this.environment = environment;
    this.beans = beans;
    serverProperties = SpringProperties.ofServers(environment);
    springCache = SpringCacheProperties.of(environment);
    inSlice = TestSlice.isActive(environment);
    // A slice also has the beans of the main class, and those name the application's servers.
    hasClient = !inSlice && beans.getBeanNamesForType(RedissonClient.class).length > 0;
    springsRedis = hasClient ? null : findSpringsRedis();
    readOwnKeys();
    if (springsRedis != null) {
      addRedisTimeout();
    } else if (inSlice && keyOf(REDIS).isEmpty()) {
      flat.put(REDIS, IN_PROCESS);
    }
    keyOf(KAFKA).ifPresent(this::resolveKafkaSwitch);
    settings = Settings.of(flat);
  }

  /** Whether the application has told Spring of a Redis, if only by choosing it for its caches. */
  public static boolean springKnowsRedis(
      Environment environment, ConfigurableListableBeanFactory beans) {
    SpringProperties properties = SpringProperties.all(environment);
    return !OptionalType.REDIS_DETAILS.beanNames(beans).isEmpty()
        || SpringCacheProperties.type(environment).equals("redis")
        || !properties.namesBelow(RedisProperties.PREFIX).isEmpty()
        || !properties.namesBelow("spring.cache.redis").isEmpty();
  }

  /** As everywhere in Boot, a container overrides the properties. */
  private @Nullable RedisConnection findSpringsRedis() {
    Optional<Object> own = serverProperties.unresolved(REDIS);
    if (own.filter(
            redis -> environment.resolvePlaceholders(redis.toString()).strip().equals(IN_PROCESS))
        .isPresent()) {
      return null;
    }
    Optional<ConnectionBean> details =
        ConnectionBean.find(beans, OptionalType.REDIS_DETAILS)
            .filter(bean -> bean.isContainer() || (own.isEmpty() && !inSlice));
    if (details.isPresent()) {
      return new RedisConnection(RedisProperties.of(serverProperties), details.get());
    }
    boolean isNamed =
        inSlice
            ? Stream.of("url", "host", "port", "sentinel", "cluster", "masterreplica")
                .anyMatch(
                    key -> !serverProperties.namesBelow(RedisProperties.PREFIX + key).isEmpty())
            : springKnowsRedis(environment, beans);
    return own.isEmpty() && isNamed
        ? new RedisConnection(RedisProperties.of(serverProperties), beans)
        : null;
  }

  private void readOwnKeys() {
    Set<String> mayNameServers = Set.copyOf(serverProperties.names());
    for (String name : SpringProperties.all(environment).names()) {
      String letters = SpringProperties.lettersOf(name);
      boolean isRedis = letters.equals("tieredcacheredis");
      boolean namesServer =
          isRedis
              || letters.startsWith("tieredcachekafka")
              || letters.startsWith("tieredcachedebezium");
      if (!name.startsWith("tieredcache.") && !name.startsWith("TIEREDCACHE_")) {
        flat.put(name, ""); // So that a misspelt prefix is named.
      } else if ((!namesServer || mayNameServers.contains(name))
          && !(isRedis && springsRedis != null)) {
        flat.put(name, valueOf(name));
      }
    }
  }

  /** A slice does without a setting whose variable only a deployment provides. */
  private @Nullable String valueOf(String name) {
    try {
      return environment.getProperty(name);
    } catch (IllegalArgumentException unresolvedPlaceholder) {
      if (inSlice) {
        return null;
      }
      throw unresolvedPlaceholder;
    }
  }

  /** Returns the strongest spelling of one of our keys. */
  private Optional<String> keyOf(String key) {
    String variable = Ascii.toUpperCase(key).replace('.', '_');
    return flat.keySet().stream()
        .filter(name -> name.equals(key) || name.equals(variable))
        .findFirst();
  }

  private void addRedisTimeout() {
    Duration timeout = RedisProperties.of(serverProperties).timeout();
    if (timeout != null && timeout.toMillis() > 0) {
      flat.putIfAbsent("tieredcache.redis-timeout", timeout.toString());
    }
  }

  /** In place of brokers, true asks for the bus on Spring's Kafka, and false for none. */
  private void resolveKafkaSwitch(String key) {
    String value = Ascii.toLowerCase(String.valueOf(flat.get(key)).strip());
    if (value.equals("false")) {
      flat.put(key, "");
    } else if (value.equals("true")) {
      Map<String, Object> client = KafkaConnection.of(serverProperties, beans);
      flat.put(key, client.remove(KafkaConnection.SERVERS));
      client.forEach(
          (name, given) -> flat.putIfAbsent("tieredcache.kafka-properties." + name, given));
    }
  }

  /** Starts to configure the manager, on the strongest Redis that the application names. */
  public ManagerBuilder managerBuilder(String beanName) {
    RedissonClient client =
        hasClient ? beans.getBeanProvider(RedissonClient.class).getIfUnique() : null;
    if (client != null) {
      for (String name : beans.getBeanNamesForType(RedissonClient.class)) {
        beans.registerDependentBean(name, beanName); // The client must outlive the manager.
      }

      return settings.managerBuilder(namespace(), client);
    } else if (springsRedis != null) {
      String namespace = namespace();
      log.info(
          "The caches of namespace {} use Spring's Redis: {}",
          Messages.quote(namespace),
          springsRedis);
      return settings.managerBuilder(namespace, springsRedis.toConfig());
    } else if (keyOf(REDIS).isEmpty()) {
      throw new IllegalArgumentException(
          "tieredcache.redis is not set, nor is spring.data.redis.host. Set one of them, or set"
              + " tieredcache.redis to in-process for caches that are private to this JVM");
    }
    return settings.managerBuilder(namespace());
  }

  /** A key prefix kept applications apart in Spring's Redis, and so it does here. */
  private String namespace() {
    String prefix = usesKeyPrefix() ? springCache.redis().keyPrefix() : "";
    return settings
        .namespace()
        .or(() -> ApplicationIdentity.name(environment, beans).map(name -> prefix + name))
        .or(() -> Optional.of("test").filter(name -> inSlice))
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "The caches need a namespace: set spring.application.name or tieredcache.namespace"));
  }

  boolean usesKeyPrefix() {
    return usesSpringsRedis() && settings.namespace().isEmpty();
  }

  boolean usesSpringsRedis() {
    return springsRedis != null;
  }
}
