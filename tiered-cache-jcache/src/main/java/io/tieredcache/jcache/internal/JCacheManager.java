package io.tieredcache.jcache.internal;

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
import io.tieredcache.jcache.internal.compat.HibernateRoute;
import io.tieredcache.jcache.internal.spec.Specification;
import java.net.URI;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.cache.Cache;
import javax.cache.CacheException;
import javax.cache.CacheManager;
import javax.cache.configuration.CompleteConfiguration;
import javax.cache.configuration.Configuration;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.spi.CachingProvider;
import org.jspecify.annotations.Nullable;

/** One node, and the JCaches that were created on it. */
public final class JCacheManager implements CacheManager {
  /** The provider, whose own kind of configuration this package does not know. */
  public interface Owner {
    CachingProvider provider();

    <K, V> MutableConfiguration<K, V> copy(CompleteConfiguration<K, V> configuration);

    /**
     * Applies the settings, and then what a {@linkplain #copy copy} has beyond the specification.
     */
    <K, V> void configure(
        CacheBuilder<K, V> builder, MutableConfiguration<K, V> copy, Settings settings);

    void closed(JCacheManager manager);
  }

  private static final String DEFAULT_NAMESPACE = "jcache";
  private static final String MANAGER_PROPERTY = "tieredcache.jcache.manager";
  private static final String SPRING_NULL = "org.springframework.cache.support.NullValue";

  /** The specification sets no deadline, but a lease must not be renewed for ever. */
  private static final Duration LOAD_TIMEOUT = Duration.ofHours(1);

  private final Settings settings;
  private final TieredCacheManager node;
  private final BackgroundLoader background;
  private final HibernateRoute hibernate;

  private final boolean ownsNode;
  private final Owner owner;
  private final URI uri;
  private final ClassLoader loader;
  private final Properties properties;
  private final Map<String, JCache<?, ?>> caches = new ConcurrentHashMap<>();
  private final AtomicBoolean closed = new AtomicBoolean();

  public JCacheManager(Owner owner, URI uri, ClassLoader loader, Properties properties) {
    this.owner = owner;
    this.uri = uri;
    this.loader = loader;
    this.background = new BackgroundLoader(loader);
    this.properties = properties;
    Map<Object, Object> given = new HashMap<>(properties);
    properties.stringPropertyNames().forEach(key -> given.put(key, properties.getProperty(key)));
    Object existing = given.remove(MANAGER_PROPERTY);
    ownsNode = existing == null;
    if (!ownsNode && !(existing instanceof TieredCacheManager)) {
      throw new CacheException(MANAGER_PROPERTY + " must be a TieredCacheManager object");
    }
    try {
      settings =
          Settings.load(uri.equals(owner.provider().getDefaultURI()) ? null : uri, given, loader);
      node =
          existing instanceof TieredCacheManager shared
              ? shared
              : settings.managerBuilder(DEFAULT_NAMESPACE).build();
    } catch (IllegalArgumentException | TieredCacheException e) {
      throw new CacheException(e.getMessage(), e);
    }
    hibernate =
        new HibernateRoute(!ManagerAccess.of(node).terms().isEmpty(), hasDefaultNamespace());
  }

  private boolean hasDefaultNamespace() {
    return ownsNode && settings.namespace().isEmpty();
  }

  @Override
  public CachingProvider getCachingProvider() {
    return owner.provider();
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
    MutableConfiguration<K, V> copy = owner.copy(completed(configuration));
    CacheBuilder<K, V> builder =
        newBuilder(name, Primitives.wrap(copy.getKeyType()), Primitives.wrap(copy.getValueType()));
    owner.configure(builder, copy, settings);
    JCache<K, V> cache = new JCache<>(this, builder, copy, owner::copy, background, hibernate);
    caches.put(name, cache);
    return cache;
  }

  /** Starts from the specification's behaviour, with all of the engine's extras off. */
  private <K, V> CacheBuilder<K, V> newBuilder(String name, Class<K> keyType, Class<V> valueType) {
    CacheBuilder<K, V> builder =
        node.cache(name, keyType, valueType)
            .neverExpire()
            .jitter(Jitter.none())
            .backup(Backup.off())
            .nullTimeToLive(Duration.ZERO)
            .circuitBreaker(0, Duration.ZERO)
            .loadTimeout(LOAD_TIMEOUT);
    if (hasDefaultNamespace() && valueType == Object.class) {
      builder.allowClasses(HibernateRoute.Owned.class);
    }
    try {
      builder.allowClasses(Class.forName(SPRING_NULL, false, loader));
    } catch (ClassNotFoundException e) {
      Specification.log.trace("Without Spring, its marker for null need not be allowed", e);
    }
    return builder;
  }

  private static <K, V> CompleteConfiguration<K, V> completed(Configuration<K, V> configuration) {
    return configuration instanceof CompleteConfiguration<K, V> complete
        ? complete
        : new MutableConfiguration<K, V>()
            .setTypes(configuration.getKeyType(), configuration.getValueType());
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
    find(name).ifPresent(JCache::destroy);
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
      owner.closed(this);
      List.copyOf(caches.values()).forEach(JCache::close);
      background.close();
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
    return Specification.unwrap(type, this, node, hibernate);
  }
}
