package io.tieredcache.internal.write;

import static java.util.Objects.requireNonNull;

import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.EntryAccess.Isolation;
import io.tieredcache.adapter.Update;
import io.tieredcache.internal.cache.Caller;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a key, lets a function decide, and writes. Each atomic call is such an update. */
public interface Updater<K, V> {
  /** See {@link EntryAccess#update}. */
  CompletableFuture<Update<V>> update(
      Caller caller, K key, Isolation isolation, Function<@Nullable V, Update<V>> function);

  default CompletableFuture<@Nullable V> compute(
      Caller caller,
      K key,
      BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function) {
    requireNonNull(function, "function");
    Function<@Nullable V, Update<V>> decide =
        current -> {
          V next = function.apply(key, current);
          // Null removes even a missing value, since a backup or other nodes' copies may remain.
          return next != null ? Update.put(next) : Update.remove();
        };
    return update(caller, key, Isolation.SHARED, decide).thenApply(Update::value);
  }

  default CompletableFuture<@Nullable V> putIfAbsent(Caller caller, K key, V value) {
    requireNonNull(value, "value");
    Function<@Nullable V, Update<V>> decide =
        current ->
            current == null ? Update.put(value) : new Update<>(Update.Action.KEEP, current, null);
    return update(caller, key, Isolation.SHARED, decide)
        .thenApply(update -> update.action() == Update.Action.KEEP ? update.value() : null);
  }

  default CompletableFuture<Boolean> replace(Caller caller, K key, V expected, V value) {
    requireNonNull(expected, "expected");
    requireNonNull(value, "value");
    Function<@Nullable V, Update<V>> decide =
        current -> Objects.deepEquals(expected, current) ? Update.put(value) : Update.keep();
    return update(caller, key, Isolation.SHARED, decide)
        .thenApply(update -> update.action() != Update.Action.KEEP);
  }
}
