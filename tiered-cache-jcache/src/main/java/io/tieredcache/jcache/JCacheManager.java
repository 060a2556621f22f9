package io.tieredcache.jcache;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Primitives;
import io.tieredcache.Backup;
import io.tieredcache.CacheBuilder;
import io.tieredcache.Jitter;
import io.tieredcache.TieredCacheException;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.adapter.Messages;
import io.tieredcache.config.Settings;
import java.net.URI;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import javax.cache.Cache;
import javax.cache.CacheException;
import javax.cache.CacheManager;
import javax.cache.configuration.CompleteConfiguration;
import javax.cache.configuration.Configuration;
import javax.cache.spi.CachingProvider;
import org.jspecify.annotations.Nullable;

/** One node, and the JCaches that were created on it. */
final class JCacheManager implements CacheManager {
  private static final String DEFAULT_NAMESPACE = "jcache";
  private static final String MANAGER_PROPERTY = "tieredcache.jcache.manager";
  private static final String SPRING_NULL = "org.springframework.cache.support.NullValue";

  /** The specification sets no deadline, but a lease must not be renewed for ever. */
  private static final Duration LOAD_TIMEOUT = Duration.ofHours(1);

  final Settings settings;
  final TieredCacheManager node;
  final Preloads preloads;

  private final boolean ownsNode;
  private final TieredCachingProvider provider;
  private final URI uri;
  private final ClassLoader loader;
  private final Properties properties;
  private final Map<String, JCache<?, ?>> caches = new ConcurrentHashMap<>();
  private final AtomicBoolean closed = new AtomicBoolean();
  private volatile @Nullable HibernateEntries hibernate;

  JCacheManager(
      TieredCachingProvider provider, URI uri, ClassLoader loader, Properties properties) {
    this.provider = provider;
    this.uri = uri;
    this.loader = loader;
    this.preloads = new Preloads(loader);
    this.properties = properties;
    Map<Object, Object> given = new HashMap<>(properties);
    properties.stringPropertyNames().forEach(key -> given.put(key, properties.getProperty(key)));
    Object existing = given.remove(MANAGER_PROPERTY);
    ownsNode = existing == null;
    if (!ownsNode && !(existing instanceof TieredCacheManager)) {
      throw new CacheException(MANAGER_PROPERTY + " must be a TieredCacheManager object");
    }
    try {
      settings = Settings.load(uri.equals(provider.getDefaultURI()) ? null : uri, given, loader);
      node =
          existing instanceof TieredCacheManager shared
              ? shared
              : settings.managerBuilder(DEFAULT_NAMESPACE).build();
    } catch (IllegalArgumentException | TieredCacheException e) {
      throw new CacheException(e.getMessage(), e);
    }
  }

  /**
   * Notes that a session factory keeps its regions here.
   *
   * @param application identifies its mapping and database
   */
  synchronized void serveHibernate(LongSupplier application, boolean updatesInPlace) {
    boolean shared =
        caches.values().stream().anyMatch(cache -> !ManagerAccess.of(node).terms().isEmpty());
    if (shared && hibernate == null) {
      Calls.log.warn(
          "Hibernate's second-level cache runs through JCache, whose locks hold within one JVM only."
              + " With several nodes, concurrent writes can leave an old row cached. Add"
              + " io.tieredcache:tiered-cache-hibernate and set"
              + " hibernate.cache.region.factory_class=tiered, which is right in a cluster");
    }
    HibernateEntries earlier = hibernate;
    hibernate =
        earlier != null
            ? earlier.alsoServing(updatesInPlace)
            : new HibernateEntries(
                shared && hasDefaultNamespace()
                    ? OptionalLong.of(application.getAsLong())
                    : OptionalLong.empty(),
                updatesInPlace);
  }

  /** Returns null unless Hibernate keeps regions here. */
  @Nullable HibernateEntries hibernate() {
    return hibernate;
  }

  private boolean hasDefaultNamespace() {
    return ownsNode && settings.namespace().isEmpty();
  }

  @Override
  public CachingProvider getCachingProvider() {
    return provider;
  }

  @Override
  public URI getURI() {
    return uri;
  }

  @Override
  public ClassLoader getClassLoader() {
    return loader;
  }

  @Override
  public Properties getProperties() {
    return properties;
  }

  @Override
  public synchronized <K, V, C extends Configuration<K, V>> Cache<K, V> createCache(
      String name, C configuration) {
    if (find(name).isPresent()) {
      throw new CacheException("A cache named " + Messages.quote(name) + " exists already");
    }
    if (!requireNonNull(configuration, "configuration").isStoreByValue()) {
      throw new UnsupportedOperationException(
          "Cache " + Messages.quote(name) + " is shared between JVMs, so it must store by value");
    }
    JCache<K, V> cache = new JCache<>(this, name, copyOf(configuration));
    caches.put(name, cache);
    return cache;
  }

  /** Starts from the specification's behaviour, with all of the engine's extras off. */
  <K, V> CacheBuilder<K, V> newBuilder(String name, Class<K> keyType, Class<V> valueType) {
    CacheBuilder<K, V> builder =
        node.cache(name, keyType, valueType)
            .neverExpire()
            .jitter(Jitter.none())
            .backup(Backup.off())
            .nullTimeToLive(Duration.ZERO)
            .circuitBreaker(0, Duration.ZERO)
            .loadTimeout(LOAD_TIMEOUT);
    if (hasDefaultNamespace() && valueType == Object.class) {
      builder.allowClasses(HibernateEntries.Owned.class);
    }
    try {
      builder.allowClasses(Class.forName(SPRING_NULL, false, loader));
    } catch (ClassNotFoundException e) {
      Calls.log.trace("Without Spring, its marker for null need not be allowed", e);
    }
    return builder;
  }

  private static <K, V> TieredConfiguration<K, V> copyOf(Configuration<K, V> configuration) {
    if (configuration instanceof CompleteConfiguration<K, V> complete) {
      return new TieredConfiguration<>(complete);
    }
    TieredConfiguration<K, V> copy = new TieredConfiguration<>();
    copy.setTypes(configuration.getKeyType(), configuration.getValueType());
    return copy;
  }

  @Override
  public <K, V> @Nullable Cache<K, V> getCache(String name, Class<K> keyType, Class<V> valueType) {
    JCache<K, V> cache = getCache(name);
    Class<K> keys = Primitives.wrap(keyType);
    Class<V> values = Primitives.wrap(valueType);
    if (cache != null && !(cache.keyType.equals(keys) && cache.valueType.equals(values))) {
      throw cache.wrongTypes(keys, values);
    }
    return cache;
  }

  @Override
  @SuppressWarnings("unchecked") // The specification leaves the types to the caller.
  public <K, V> @Nullable JCache<K, V> getCache(String name) {
    return (JCache<K, V>) find(name).orElse(null);
  }

  @Override
  public Iterable<String> getCacheNames() {
    checkOpen();
    return Collections.unmodifiableSet(new TreeSet<>(caches.keySet()));
  }

  @Override
  public void destroyCache(String name) {
    find(name)
        .ifPresent(
            cache -> {
              cache.clear();
              cache.close();
            });
  }

  @Override
  public void enableManagement(String name, boolean enabled) {
    find(name).ifPresent(cache -> cache.management.enableManagement(enabled));
  }

  @Override
  public void enableStatistics(String name, boolean enabled) {
    find(name).ifPresent(cache -> cache.management.enableStatistics(enabled));
  }

  private Optional<JCache<?, ?>> find(String name) {
    checkOpen();
    return Optional.ofNullable(caches.get(requireNonNull(name, "name")));
  }

  void forget(JCache<?, ?> cache) {
    caches.remove(cache.getName(), cache);
  }

  private void checkOpen() {
    if (isClosed()) {
      throw new IllegalStateException("The cache manager of " + uri + " is closed");
    }
  }

  @Override
  public synchronized void close() {
    if (!closed.getAndSet(true)) {
      provider.forget(this);
      List.copyOf(caches.values()).forEach(JCache::close);
      preloads.close();
      if (ownsNode) {
        node.close();
      }
    }
  }

  @Override
  public boolean isClosed() {
    return closed.get();
  }

  @Override
  public <T> T unwrap(Class<T> type) {
    return Calls.unwrap(type, this, node);
  }
}
