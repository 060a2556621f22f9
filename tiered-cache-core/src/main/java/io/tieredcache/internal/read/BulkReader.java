package io.tieredcache.internal.read;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Caller;
import io.tieredcache.internal.cache.KeyMapper;
import io.tieredcache.internal.runtime.Futures;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads many keys with the steps of the {@link ReadPath}, and sends their misses off together. */
public final class BulkReader<K, V> {
  /** The most keys under way for one call, and so in one origin query. */
  private static final int SLICE_KEYS = 10_000;

  /** How many keys of an asynchronous call a single-key loader works on at once. */
  private static final int ASYNC_WIDTH = 16;

  private final ReadPath<K, V> path;
  private final KeyMapper<K> keys;

  public BulkReader(ReadPath<K, V> path) {
    this.path = path;
    this.keys = path.cache.keys;
  }

  /** Returns the keys that have a value, in the order given. Without an origin, it only peeks. */
  public CompletableFuture<Map<K, V>> getAll(
      Iterable<? extends K> wanted, Caller caller, @Nullable Origin<K, V> origin) {
    if (!path.isStrict()) {
      return read(wanted, caller, origin);
    }
    List<K> copies = new ArrayList<>();
    wanted.forEach(key -> copies.add(keys.defensiveCopy(key)));
    return path.afterCatchUp(caller, () -> read(copies, caller, origin));
  }

  private CompletableFuture<Map<K, V>> read(
      Iterable<? extends K> wanted, Caller caller, @Nullable Origin<K, V> origin) {
    // It gets every key now, so that the order is the caller's and later steps only set values.
    Map<K, @Nullable V> answers =
        wanted instanceof Collection<?> all
            ? Maps.newLinkedHashMapWithExpectedSize(all.size())
            : new LinkedHashMap<>();
    List<PendingRead<K, V>> misses = new ArrayList<>();
    for (K key : wanted) {
      if (!answers.containsKey(key) && !answerLocally(key, answers)) {
        CacheKey<K> missing = keys.of(key);
        misses.add(new PendingRead<>(missing, caller));
        // An asynchronous caller may alter its own key meanwhile.
        answers.put(keys.defensiveCopy(missing), null);
      }
    }
    return Futures.inTurn(
            Lists.partition(misses, SLICE_KEYS),
            caller,
            slice -> fetchSlice(slice, caller, origin, answers))
        .thenApply(done -> withoutNulls(answers));
  }

  private boolean answerLocally(K key, Map<K, @Nullable V> answers) {
    V value = path.hit(key);
    if (value == null) {
      ReadResult<V> local = path.probe(key);
      if (local == null) {
        return false;
      }
      value = path.answer(key, local).value();
    }
    answers.put(key, value);
    return true;
  }

  /** For a single-key loader it only peeks, so that no key is leased long before it is loaded. */
  private CompletableFuture<Void> fetchSlice(
      List<PendingRead<K, V>> reads,
      Caller caller,
      @Nullable Origin<K, V> origin,
      Map<K, @Nullable V> answers) {
    boolean bulk = origin != null && origin.bulk();
    path.startMisses(reads, bulk ? ReadMode.LOAD : ReadMode.PEEK, origin);
    return PendingRead.allCompleted(reads)
        .thenComposeAsync(
            completed -> {
              List<CacheKey<K>> unloaded = new ArrayList<>();
              for (PendingRead<K, V> read : reads) {
                ReadResult<V> result = read.result.join();
                if (origin != null && !bulk && result.isUnanswered()) {
                  unloaded.add(read.key);
                } else {
                  answers.replace(read.key.instance(), path.answer(read, result, bulk).value());
                }
              }
              return unloaded.isEmpty()
                  ? Futures.done()
                  : loadEach(unloaded, caller, origin, answers);
            },
            caller);
  }

  private CompletableFuture<Void> loadEach(
      List<CacheKey<K>> unloaded,
      Caller caller,
      @Nullable Origin<K, V> origin,
      Map<K, @Nullable V> answers) {
    int width = caller.isBlocking() ? 1 : ASYNC_WIDTH;
    Function<CacheKey<K>, CompletableFuture<Void>> load =
        key ->
            path.fetch(key, caller, origin)
                .thenAccept(
                    lookup -> {
                      synchronized (answers) {
                        answers.replace(key.instance(), lookup.value());
                      }
                    });
    return Futures.all(
        Lists.transform(
            Lists.partition(unloaded, (unloaded.size() + width - 1) / width),
            share -> Futures.inTurn(share, caller, load)));
  }

  @SuppressWarnings("NullAway") // No null is left in it.
  private static <K, V> Map<K, V> withoutNulls(Map<K, @Nullable V> answers) {
    answers.values().removeIf(Objects::isNull);
    return Collections.unmodifiableMap(answers);
  }
}
