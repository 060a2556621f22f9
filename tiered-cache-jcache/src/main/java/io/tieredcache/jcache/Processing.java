package io.tieredcache.jcache;

import static java.util.Objects.requireNonNull;

import io.tieredcache.jcache.Mutation.Kind;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import javax.cache.CacheException;
import javax.cache.processor.EntryProcessor;
import javax.cache.processor.EntryProcessorException;
import javax.cache.processor.EntryProcessorResult;
import org.jspecify.annotations.Nullable;

/** One call's runs of an entry processor, with its failures wrapped as the specification asks. */
final class Processing<K, V, T> {
  private final JCache<K, V> cache;
  private final EntryProcessor<K, V, T> processor;
  private final Object[] arguments;
  private @Nullable T lastResult;

  Processing(JCache<K, V> cache, EntryProcessor<K, V, T> processor, Object[] arguments) {
    this.cache = cache;
    this.processor = requireNonNull(processor, "entryProcessor");
    this.arguments = arguments;
  }

  @Nullable T run(K key) {
    new Mutation<>(cache, key, Kind.PROCESSOR, this::process).run();
    return lastResult;
  }

  Map<K, EntryProcessorResult<T>> runAll(Set<? extends K> keys) {
    Map<K, EntryProcessorResult<T>> results = new LinkedHashMap<>();
    for (K key : keys) {
      try {
        T result = run(key);
        if (result != null) {
          results.put(key, () -> result);
        }
      } catch (CacheException | IllegalArgumentException e) {
        results.put(
            key,
            () -> {
              throw wrapped(e);
            });
      }
    }
    return results;
  }

  private void process(WorkingEntry<K, V> entry) {
    try {
      lastResult = processor.process(entry, arguments);
    } catch (Exception e) {
      throw wrapped(e);
    }
  }

  private static EntryProcessorException wrapped(Exception cause) {
    return cause instanceof EntryProcessorException own ? own : new EntryProcessorException(cause);
  }
}
