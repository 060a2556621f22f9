package io.tieredcache.jcache.internal.entry;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tieredcache.jcache.internal.spec.Specification;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import javax.cache.Cache;
import javax.cache.configuration.CompleteConfiguration;
import javax.cache.integration.CacheLoader;
import javax.cache.integration.CacheLoaderException;
import javax.cache.integration.CacheWriter;
import javax.cache.integration.CacheWriterException;
import org.jspecify.annotations.Nullable;

/** A cache's loader and writer, with their failures wrapped as the specification asks. */
public final class Origin<K, V> {
  public final boolean readsThrough;

  private final @Nullable CacheLoader<K, V> loader;
  private final @Nullable CacheWriter<K, V> writer;

  @SuppressWarnings("unchecked") // A writer only consumes.
  public Origin(CompleteConfiguration<K, V> configuration) {
    var loaders = configuration.getCacheLoaderFactory();
    var writers = configuration.isWriteThrough() ? configuration.getCacheWriterFactory() : null;
    loader = loaders == null ? null : loaders.create();
    writer = writers == null ? null : (CacheWriter<K, V>) writers.create();
    readsThrough = loader != null && configuration.isReadThrough();
  }

  public boolean canLoad() {
    return loader != null;
  }

  boolean writesThrough() {
    return writer != null;
  }

  public @Nullable V load(K key) {
    return loading(() -> requireNonNull(loader).load(key));
  }

  public Map<K, V> loadAll(Set<K> keys) {
    return requireNonNullElse(loading(() -> requireNonNull(loader).loadAll(keys)), Map.of());
  }

  private static <T> @Nullable T loading(Supplier<@Nullable T> query) {
    try {
      return query.get();
    } catch (CacheLoaderException e) {
      throw e;
    } catch (Exception e) {
      throw new CacheLoaderException(e);
    }
  }

  void write(K key, V value) {
    writing(() -> requireNonNull(writer).write(new CacheEntry<>(key, value)));
  }

  void delete(K key) {
    writing(() -> requireNonNull(writer).delete(key));
  }

  /** If it throws, the collection holds what was not written. */
  void writeAll(Collection<Cache.Entry<? extends K, ? extends V>> entries) {
    writing(() -> requireNonNull(writer).writeAll(entries));
  }

  /** If it throws, the collection holds what was not deleted. */
  void deleteAll(Collection<K> keys) {
    writing(() -> requireNonNull(writer).deleteAll(keys));
  }

  private static void writing(Runnable change) {
    try {
      change.run();
    } catch (CacheWriterException e) {
      throw e;
    } catch (Exception e) {
      throw new CacheWriterException(e);
    }
  }

  public void close() {
    Specification.close(loader);
    Specification.close(writer);
  }
}
