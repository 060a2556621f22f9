package io.tieredcache.spring.internal.boot;

import io.tieredcache.spring.internal.settings.ApplicationSettings;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Map;
import java.util.Properties;
import javax.cache.Caching;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a test slice off the application's Redis where Hibernate reaches the cache through JCache,
 * whose provider reads the application's files by itself.
 */
final class InProcessJCache {
  private static final String PROVIDER = "io.tieredcache.jcache.TieredCachingProvider";
  private static final String PREFIX = "hibernate.javax.cache.";

  private InProcessJCache() {}

  /** Hands Hibernate a manager, which it closes when it stops. */
  static void addTo(Map<String, Object> hibernate, @Nullable ClassLoader loader) {
    if (PROVIDER.equals(hibernate.get(PREFIX + "provider"))
        && !hibernate.containsKey(PREFIX + "cache_manager")) {
      Properties settings = new Properties();
      settings.putAll(Map.of(ApplicationSettings.REDIS, "in-process", "tieredcache.kafka", ""));
      Object file = hibernate.get(PREFIX + "uri");
      // A provider keeps one manager for each loader, and other tests may hold the real one.
      ClassLoader own = new URLClassLoader(new URL[0], loader);
      hibernate.put(
          PREFIX + "cache_manager",
          Caching.getCachingProvider(PROVIDER, loader)
              .getCacheManager(file == null ? null : URI.create(file.toString()), own, settings));
    }
  }
}
