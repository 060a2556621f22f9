package io.tieredcache.jcache;

import static java.util.Objects.requireNonNullElse;

import io.tieredcache.CacheBuilder;
import io.tieredcache.config.Settings;
import io.tieredcache.jcache.internal.JCacheManager;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import javax.cache.CacheManager;
import javax.cache.configuration.CompleteConfiguration;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.configuration.OptionalFeature;
import javax.cache.spi.CachingProvider;
import org.jspecify.annotations.Nullable;

/**
 * The JCache provider. Redisson brings a provider of its own, so ask for this one by name: {@code
 * Caching.getCachingProvider(TieredCachingProvider.class.getName())}.
 *
 * <p>A manager's URI, other than the default, names a file of settings. Its properties override
 * that file.
 */
public final class TieredCachingProvider implements CachingProvider {
  private static final URI DEFAULT_URI = URI.create("tieredcache");

  private record Identity(URI uri, ClassLoader loader) {}

  private final Map<Identity, JCacheManager> managers = new ConcurrentHashMap<>();

  /** Creates a provider that has no managers yet. */
  public TieredCachingProvider() {}

  @Override
  public synchronized CacheManager getCacheManager(
      @Nullable URI uri, @Nullable ClassLoader loader, @Nullable Properties properties) {
    Identity identity = identify(uri, loader);
    JCacheManager manager = managers.get(identity);
    if (manager == null || manager.isClosed()) {
      manager =
          new JCacheManager(
              new ManagerOwner(),
              identity.uri,
              identity.loader,
              requireNonNullElse(properties, getDefaultProperties()));
      managers.put(identity, manager);
    }
    return manager;
  }

  @Override
  public CacheManager getCacheManager(@Nullable URI uri, @Nullable ClassLoader loader) {
    return getCacheManager(uri, loader, null);
  }

  @Override
  public CacheManager getCacheManager() {
    return getCacheManager(null, null, null);
  }

  private Identity identify(@Nullable URI uri, @Nullable ClassLoader loader) {
    return new Identity(
        requireNonNullElse(uri, DEFAULT_URI), requireNonNullElse(loader, getDefaultClassLoader()));
  }

  @Override
  public ClassLoader getDefaultClassLoader() {
    return getClass().getClassLoader();
  }

  @Override
  public URI getDefaultURI() {
    return DEFAULT_URI;
  }

  @Override
  public Properties getDefaultProperties() {
    return new Properties();
  }

  @Override
  public void close() {
    closeIf(identity -> true);
  }

  @Override
  public void close(@Nullable ClassLoader loader) {
    ClassLoader chosen = identify(null, loader).loader;
    closeIf(identity -> identity.loader.equals(chosen));
  }

  @Override
  public void close(@Nullable URI uri, @Nullable ClassLoader loader) {
    closeIf(identify(uri, loader)::equals);
  }

  private void closeIf(Predicate<Identity> chosen) {
    for (Map.Entry<Identity, JCacheManager> entry : List.copyOf(managers.entrySet())) {
      if (chosen.test(entry.getKey())) {
        entry.getValue().close();
      }
    }
  }

  /** Returns false: values that cross JVMs cannot be stored by reference. */
  @Override
  public boolean isSupported(OptionalFeature feature) {
    return false;
  }

  private final class ManagerOwner implements JCacheManager.Owner {
    @Override
    public CachingProvider provider() {
      return TieredCachingProvider.this;
    }

    @Override
    public <K, V> MutableConfiguration<K, V> copy(CompleteConfiguration<K, V> configuration) {
      return new TieredConfiguration<>(configuration);
    }

    @Override
    public <K, V> void configure(
        CacheBuilder<K, V> builder, MutableConfiguration<K, V> copy, Settings settings) {
      ((TieredConfiguration<K, V>) copy).applyTo(builder, settings);
    }

    @Override
    public void closed(JCacheManager manager) {
      managers.remove(new Identity(manager.getURI(), manager.getClassLoader()), manager);
    }
  }
}
