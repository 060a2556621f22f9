package io.tieredcache.config;

import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.BloomGuard;
import io.tieredcache.CacheBuilder;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.TieredCacheManager;
import java.net.URI;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/**
 * The {@code tieredcache.*} settings of an application: an immutable value that configures
 * builders. An unknown key, a bad value or a missing file is an {@link IllegalArgumentException}
 * that names it.
 */
public final class Settings {
  private final List<Setting> settings;
  private final ClassLoader loader;

  private Settings(Sources sources, ClassLoader loader) {
    this(sources.settings(), loader);
  }

  private Settings(List<Setting> settings, ClassLoader loader) {
    this.settings = settings;
    this.loader = loader;
    settings.forEach(Key::check);
  }

  /** Reads system properties, the environment, and {@code application.conf} or its kin. */
  public static Settings load() {
    return load(null, Map.of(), contextLoader());
  }

  /**
   * Reads, strongest first: the properties, system properties, environment variables, the file, and
   * {@code application.conf}, {@code .json} or {@code .properties} on the class path.
   *
   * @param file a path, or a {@code classpath:}, {@code file:} or {@code jar:} URI
   * @param properties flat keys, of which those outside {@code tieredcache.} are ignored
   * @param loader finds files, and the classes of keys and values
   */
  public static Settings load(@Nullable URI file, Map<?, ?> properties, ClassLoader loader) {
    return new Settings(
        new Sources()
            .addProperties(properties, "given as a property")
            .addProperties(System.getProperties(), "system property")
            .addProperties(System.getenv(), "environment")
            .addFiles(file, loader),
        loader);
  }

  /**
   * Reads these flat keys and nothing else. A key may also be spelled as its environment variable;
   * of two spellings, the first wins.
   */
  public static Settings of(Map<String, ?> properties) {
    return new Settings(
        new Sources().addProperties(properties, "given as a property"), contextLoader());
  }

  private static ClassLoader contextLoader() {
    return requireNonNullElse(
        Thread.currentThread().getContextClassLoader(), Settings.class.getClassLoader());
  }

  /**
   * Starts to configure a manager on the Redis that {@code tieredcache.redis} names. That setting
   * is required, so that losing it cannot leave each node with a private cache.
   *
   * @param defaultNamespace used unless {@code tieredcache.namespace} is set
   */
  public ManagerBuilder managerBuilder(String defaultNamespace) {
    Setting redis =
        find(Key.REDIS.text)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "tieredcache.redis is not set. Set it to a URI such as redis://host:6379,"
                            + " or to in-process for caches that are private to this JVM"));
    if (kafka().isPresent() && redis.text().equals(Servers.IN_PROCESS)) {
      throw redis.problem("is in-process, but tieredcache.kafka is set, which needs a Redis");
    }
    ManagerBuilder builder = builderWithoutRedis(defaultNamespace);
    Servers.useRedis(builder, redis, loader);
    return builder;
  }

  /** Starts to configure a manager on the application's own client, whatever Redis is set. */
  public ManagerBuilder managerBuilder(String defaultNamespace, RedissonClient existing) {
    return builderWithoutRedis(defaultNamespace).redis(existing);
  }

  /** Starts to configure a manager on these servers, whatever Redis is set. */
  public ManagerBuilder managerBuilder(String defaultNamespace, Config servers) {
    return builderWithoutRedis(defaultNamespace).redis(servers);
  }

  private ManagerBuilder builderWithoutRedis(String defaultNamespace) {
    ManagerBuilder builder =
        TieredCacheManager.builder(namespace().orElse(defaultNamespace)).classLoader(loader);
    for (Key key : Key.of(Key.Scope.MANAGER)) {
      find(key.text).ifPresent(setting -> key.rule.onManager().accept(builder, setting));
    }

    Optional<Setting> topic = find(Key.KAFKA_TOPIC.text);
    Map<String, Setting> client = below(Key.KAFKA_PROPERTIES);
    Optional<Setting> needsKafka =
        topic.or(
            () ->
                client.values().stream()
                    .findFirst()
                    .filter(any -> find(Key.DEBEZIUM_KAFKA.text).isEmpty()));
    if (find(Key.KAFKA.text).isEmpty() && needsKafka.isPresent()) {
      throw needsKafka.get().problem("is set, but tieredcache.kafka is not");
    }
    kafka().ifPresent(servers -> builder.bus(Servers.kafka(servers, topic, client)));
    RowSettings.source(this, client, loader).ifPresent(builder::rowSource);
    return builder;
  }

  /**
   * Returns only the settings that name the namespace, Redis and the bus. A program that lacks the
   * application's classes can use those.
   */
  public Settings serversOnly() {
    List<Setting> kept = new ArrayList<>();
    Stream.of(Key.NAMESPACE, Key.REDIS, Key.REDIS_TIMEOUT, Key.KAFKA, Key.KAFKA_TOPIC)
        .forEach(key -> find(key.text).ifPresent(kept::add));
    if (kafka().isPresent()) {
      kept.addAll(below(Key.KAFKA_PROPERTIES).values());
    }
    return new Settings(kept, loader);
  }

  /** Returns {@code tieredcache.namespace}. */
  public Optional<String> namespace() {
    return find(Key.NAMESPACE.text).map(Setting::text);
  }

  /** An empty value lets a stronger source turn Kafka off. */
  private Optional<Setting> kafka() {
    return find(Key.KAFKA.text).filter(servers -> !servers.list().isEmpty());
  }

  /** Applies what the cache's block, or else the defaults block, sets. The rest stays as it is. */
  @CanIgnoreReturnValue
  @SuppressWarnings("unchecked") // Classes that settings name cannot be checked against K and V.
  public <K, V> CacheBuilder<K, V> configure(CacheBuilder<K, V> builder) {
    block(builder.name()).applyTo((CacheBuilder<Object, Object>) builder);
    return builder;
  }

  /** Returns a Bloom guard on these seeds, sized by the cache's {@code bloom-*} settings. */
  public <K> BloomGuard<K> bloomGuard(String cache, Callable<? extends Stream<? extends K>> seeds) {
    return block(cache).bloomGuard(seeds);
  }

  /** Returns whether the cache's block or the defaults block sets a key. */
  public boolean isSet(String cache, String key) {
    return block(cache).get(key).isPresent();
  }

  /** Returns a switch that an adapter reads from the cache's block, or else the defaults block. */
  public boolean flag(String cache, String key, boolean otherwise) {
    return block(cache).get(key).map(Setting::flag).orElse(otherwise);
  }

  /**
   * Returns an adapter's own settings, those below {@code tieredcache.NAME}.
   *
   * @param name {@code hibernate}, the one adapter that has any
   * @param knownKeys the keys that may be set there
   */
  public Section section(String name, Set<String> knownKeys) {
    String prefix = name + ".";
    for (Setting setting : below(prefix).values()) {
      if (knownKeys.stream().noneMatch(known -> setting.isFor(prefix + known))) {
        throw Key.unknown(setting, new TreeSet<>(knownKeys).toString());
      }
    }
    return new Section(this, prefix);
  }

  private CacheBlock block(String cache) {
    return new CacheBlock(this, cache, loader);
  }

  Optional<Setting> find(String key) {
    return settings.stream().filter(setting -> setting.isFor(key)).findFirst();
  }

  private Map<String, Setting> below(String prefix) {
    Map<String, Setting> found = new LinkedHashMap<>();
    for (Setting setting : settings) {
      if (setting.key().startsWith(prefix)) {
        found.putIfAbsent(setting.key().substring(prefix.length()), setting);
      }
    }
    return found;
  }

  /** Lists the keys, and none of their values. */
  @Override
  public String toString() {
    return "Settings" + settings;
  }
}
