package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;

import io.tieredcache.adapter.EntryAccess.Isolation;
import io.tieredcache.adapter.Update;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The public atomic calls, each as one {@link AtomicUpdate}. */
final class Atomics {
  private Atomics() {}

  static <K, V> CompletableFuture<@Nullable V> compute(
      Engine<K, V> engine,
      Caller caller,
      K key,
      BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function) {
    requireNonNull(function, "function");
    return update(
            engine,
            caller,
            key,
            current -> {
              V next = function.apply(key, current);
              // Also without a fresh value, since a backup or other nodes' copies may remain.
              return next != null ? Update.put(next) : Update.<V>remove();
            })
        .thenApply(Update::value);
  }

  static <K, V> CompletableFuture<@Nullable V> putIfAbsent(
      Engine<K, V> engine, Caller caller, K key, V value) {
    requireNonNull(value, "value");
    return update(
            engine,
            caller,
            key,
            current ->
                current == null
                    ? Update.put(value)
                    : new Update<>(Update.Action.KEEP, current, null))
        .thenApply(update -> update.action() == Update.Action.KEEP ? update.value() : null);
  }

  static <K, V> CompletableFuture<Boolean> replace(
      Engine<K, V> engine, Caller caller, K key, V expected, V value) {
    requireNonNull(expected, "expected");
    requireNonNull(value, "value");
    return update(
            engine,
            caller,
            key,
            current -> Objects.deepEquals(expected, current) ? Update.put(value) : Update.<V>keep())
        .thenApply(update -> update.action() != Update.Action.KEEP);
  }

  private static <K, V> CompletableFuture<Update<V>> update(
      Engine<K, V> engine, Caller caller, K key, Function<@Nullable V, Update<V>> function) {
    return new AtomicUpdate<>(engine, caller, key, Isolation.SHARED, function).start();
  }
}
