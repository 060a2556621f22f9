package io.tieredcache.internal.write;

import static java.util.Objects.requireNonNull;

import io.tieredcache.adapter.EntryAccess.Isolation;
import io.tieredcache.adapter.Update;
import io.tieredcache.internal.cache.Caller;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The atomic calls of the API, each as one update. */
public final class AtomicCalls {
  private AtomicCalls() {}

  public static <K, V> CompletableFuture<@Nullable V> compute(
      AtomicUpdater<K, V> updater,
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
    return updater.update(caller, key, Isolation.SHARED, decide).thenApply(Update::value);
  }

  public static <K, V> CompletableFuture<@Nullable V> putIfAbsent(
      AtomicUpdater<K, V> updater, Caller caller, K key, V value) {
    requireNonNull(value, "value");
    Function<@Nullable V, Update<V>> decide =
        current ->
            current == null ? Update.put(value) : new Update<>(Update.Action.KEEP, current, null);
    return updater
        .update(caller, key, Isolation.SHARED, decide)
        .thenApply(update -> update.action() == Update.Action.KEEP ? update.value() : null);
  }

  public static <K, V> CompletableFuture<Boolean> replace(
      AtomicUpdater<K, V> updater, Caller caller, K key, V expected, V value) {
    requireNonNull(expected, "expected");
    requireNonNull(value, "value");
    Function<@Nullable V, Update<V>> decide =
        current -> Objects.deepEquals(expected, current) ? Update.put(value) : Update.keep();
    return updater
        .update(caller, key, Isolation.SHARED, decide)
        .thenApply(update -> update.action() != Update.Action.KEEP);
  }
}
