package io.tieredcache.spring;

import static java.util.Objects.requireNonNull;

import io.tieredcache.CacheBuilder;
import io.tieredcache.TieredCache;
import java.util.function.Function;

/**
 * Builds one of Spring's caches in code, for what settings cannot say: its types, a loader, Bloom
 * seeds. Declare it as a bean; the cache is then built at start-up.
 *
 * @param name the name that {@code @Cacheable} uses
 * @param keyType the type of the keys that all methods generate for this cache
 * @param valueType the type of what those methods return, less any {@code Optional} or future
 * @param build builds the cache from a builder that has the {@code tieredcache.*} settings already
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public record TieredCacheCustomizer<K, V>(
    String name,
    Class<K> keyType,
    Class<V> valueType,
    Function<CacheBuilder<K, V>, TieredCache<K, V>> build) {

  /** Checks that nothing is null. */
  public TieredCacheCustomizer {
    requireNonNull(name, "name");
    requireNonNull(keyType, "keyType");
    requireNonNull(valueType, "valueType");
    requireNonNull(build, "build");
  }
}
