package io.tieredcache.internal.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.BulkLoader;
import io.tieredcache.CallOptions;
import io.tieredcache.Loader;
import io.tieredcache.adapter.TaggingLoader;
import io.tieredcache.internal.runtime.Futures;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Gives all kinds of loader one shape: a query from keys to a future map.
 *
 * @param bulk whether one query may be given several keys
 * @param blocking whether a query occupies its thread
 * @param lifetime how long its values are fresh, if the call says so
 * @param tagsOf the tags of a value or of null, if the call gives any
 * @param tagsOfLoader the same, if the loader gives them
 */
public record Origin<K, V>(
    boolean bulk,
    boolean blocking,
    Query<K, V> function,
    @Nullable Duration lifetime,
    @Nullable Function<@Nullable V, Set<String>> tagsOf,
    @Nullable BiFunction<K, @Nullable V, Set<String>> tagsOfLoader) {

  private Origin(boolean bulk, boolean blocking, Query<K, V> function) {
    this(bulk, blocking, function, null, null, null);
  }

  /** Starts a query. The result may map a key to null, or lack it, if there is no value. */
  @FunctionalInterface
  public interface Query<K, V> {
    CompletionStage<? extends Map<K, ? extends V>> start(List<K> keys) throws Exception;
  }

  public static <K, V> Origin<K, V> of(Loader<? super K, ? extends V> loader) {
    requireNonNull(loader, "loader");
    return new Origin<>(
        false,
        true,
        keys -> completedFuture(Origin.<K, V>only(keys.get(0), loader.load(keys.get(0)))),
        null,
        null,
        tagsOf(loader));
  }

  @SuppressWarnings("unchecked") // It is only given the values that it has loaded.
  private static <K, V> @Nullable BiFunction<K, @Nullable V, Set<String>> tagsOf(
      Loader<? super K, ? extends V> loader) {
    return loader instanceof TaggingLoader ? ((TaggingLoader<K, V>) loader)::tagsOfLoaded : null;
  }

  public static <K, V> Origin<K, V> ofBulk(BulkLoader<K, V> loader) {
    requireNonNull(loader, "loader");
    return new Origin<>(true, true, keys -> completedFuture(loader.loadAll(setOf(keys))));
  }

  public static <K, V> Origin<K, V> ofAsync(
      Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
    requireNonNull(loader, "loader");
    return new Origin<>(
        false,
        false,
        keys ->
            loader.apply(keys.get(0)).thenApply(value -> Origin.<K, V>only(keys.get(0), value)));
  }

  public static <K, V> Origin<K, V> ofAsyncBulk(
      Function<? super Set<K>, ? extends CompletionStage<? extends Map<K, ? extends V>>> loader) {
    requireNonNull(loader, "loader");
    return new Origin<>(true, false, keys -> loader.apply(setOf(keys)));
  }

  public static <K, V> Origin<K, V> either(Origin<K, V> forOne, Origin<K, V> forMany) {
    return new Origin<>(
        true, true, keys -> (keys.size() == 1 ? forOne : forMany).function.start(keys));
  }

  public Origin<K, V> with(CallOptions options) {
    Set<String> tags = requireNonNull(options, "options").tags();
    return new Origin<>(
        bulk,
        blocking,
        function,
        options.lifetime().orElse(null),
        tags.isEmpty() ? null : value -> tags,
        tagsOfLoader);
  }

  public Origin<K, V> withTags(Function<@Nullable V, Set<String>> ofValue) {
    return new Origin<>(
        bulk, blocking, function, lifetime, requireNonNull(ofValue, "tagsOf"), tagsOfLoader);
  }

  /** Starts a query, and gives its values or its own exception to the future. */
  void query(List<K> keys, CompletableFuture<Map<K, ? extends V>> answer) {
    try {
      function
          .start(keys)
          .whenComplete(
              (values, failure) -> {
                if (values != null) {
                  answer.complete(values);
                } else {
                  answer.completeExceptionally(
                      failure != null
                          ? Futures.unwrap(failure)
                          : new NullPointerException("the bulk loader returned null"));
                }
              });
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      answer.completeExceptionally(e);
    }
  }

  private static <K, V> Map<K, V> only(K key, @Nullable V value) {
    return value == null ? Map.of() : Map.of(key, value);
  }

  private static <K> Set<K> setOf(List<K> keys) {
    return Collections.unmodifiableSet(new LinkedHashSet<>(keys));
  }
}
