package io.tieredcache.jcache.internal.entry;

import static java.util.Objects.requireNonNull;

import io.tieredcache.jcache.internal.entry.EntryWriter.Kind;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import javax.cache.CacheException;
import javax.cache.processor.EntryProcessor;
import javax.cache.processor.EntryProcessorException;
import javax.cache.processor.EntryProcessorResult;
import org.jspecify.annotations.Nullable;

/** One call's runs of an entry processor, with its failures wrapped as the specification asks. */
public final class ProcessorCall<K, V, T> {
  private final EntryWriter<K, V> writer;
  private final EntryProcessor<K, V, T> processor;
  private final Object[] arguments;
  private @Nullable T lastResult;

  public ProcessorCall(
      EntryWriter<K, V> writer, EntryProcessor<K, V, T> processor, Object[] arguments) {
    this.writer = writer;
    this.processor = requireNonNull(processor, "entryProcessor");
    this.arguments = arguments;
  }

  public @Nullable T run(K key) {
    writer.change(key, Kind.PROCESSOR, this::process);
    return lastResult;
  }

  public Map<K, EntryProcessorResult<T>> runAll(Set<? extends K> keys) {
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
