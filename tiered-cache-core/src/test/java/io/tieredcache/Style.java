package io.tieredcache;

import com.google.common.base.Throwables;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.Arguments;

/** The ways to make the same call, so that one scenario runs through each. */
public enum Style {
  BLOCKING,
  ASYNC,
  BULK,
  ASYNC_BULK;

  /** For {@code @MethodSource("io.tieredcache.Style#onEachStore")}: a store and a style. */
  public static Stream<Arguments> onEachStore() {
    return Stream.of(Nodes.Store.values())
        .flatMap(store -> Stream.of(values()).map(style -> Arguments.of(store, style)));
  }

  /** Builds the cache with the kind of loader that suits this style. */
  public <K, V> TieredCache<K, V> build(CacheBuilder<K, V> builder, Database<K, V> database) {
    return switch (this) {
      case BLOCKING -> builder.build(database);
      case ASYNC -> builder.buildAsync(key -> Nodes.inBackground(() -> database.load(key)));
      case BULK -> builder.buildBulk(database);
      case ASYNC_BULK ->
          builder.buildAsyncBulk(keys -> Nodes.inBackground(() -> database.loadAll(keys)));
    };
  }

  public <K, V> V get(TieredCache<K, V> cache, K key) {
    return switch (this) {
      case BLOCKING -> cache.get(key);
      case ASYNC -> join(cache.async().get(key));
      case BULK -> cache.getAll(List.of(key)).get(key);
      case ASYNC_BULK -> join(cache.async().getAll(List.of(key))).get(key);
    };
  }

  public <K, V> V getIfPresent(TieredCache<K, V> cache, K key) {
    return switch (this) {
      case BLOCKING -> cache.getIfPresent(key);
      case ASYNC -> join(cache.async().getIfPresent(key));
      case BULK -> cache.getAllPresent(List.of(key)).get(key);
      case ASYNC_BULK -> join(cache.async().getAllPresent(List.of(key))).get(key);
    };
  }

  public <K, V> void put(TieredCache<K, V> cache, K key, V value) {
    switch (this) {
      case BLOCKING -> cache.put(key, value);
      case ASYNC -> join(cache.async().put(key, value));
      case BULK -> cache.putAll(Map.of(key, value));
      case ASYNC_BULK -> join(cache.async().putAll(Map.of(key, value)));
    }
  }

  public <K> void invalidate(TieredCache<K, ?> cache, K key) {
    switch (this) {
      case BLOCKING -> cache.invalidate(key);
      case ASYNC -> join(cache.async().invalidate(key));
      case BULK -> cache.invalidateAll(List.of(key));
      case ASYNC_BULK -> join(cache.async().invalidateAll(List.of(key)));
    }
  }

  /** Waits for a future, and throws what a blocking call would. */
  @CanIgnoreReturnValue
  public static <T> T join(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      Throwables.throwIfUnchecked(e.getCause());
      throw e;
    }
  }
}
