package io.tieredcache.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.support.NullValue;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.util.ClassUtils;

/**
 * Spring's {@link Cache} as code sees it that calls it directly. Here a put is unconditional, since
 * nothing tells when its value was read.
 *
 * <p>The subclasses are the cache as one annotation of one call sees it. Spring keeps such an
 * object from before the method until its result is there, so what it remembers needs no
 * thread-local, and nothing is left behind if the method throws.
 */
class CacheView implements Cache {
  final SpringCache cache;

  CacheView(SpringCache cache) {
    this.cache = cache;
  }

  @Override
  public final String getName() {
    return cache.getName();
  }

  @Override
  public final Object getNativeCache() {
    return cache.getNativeCache();
  }

  /** The hit path. Null means "take the long way". */
  @Nullable Object hit(Object key) {
    return cache.hit(key);
  }

  /** Begins a read that L1 could not answer. Returns null if the key cannot be cached. */
  @Nullable Miss miss(Object key) {
    return cache.miss(key);
  }

  @Override
  public final @Nullable ValueWrapper get(Object key) {
    Object hit = hit(key);
    return hit != null ? new SimpleValueWrapper(hit) : lookUp(key);
  }

  @Nullable ValueWrapper lookUp(Object key) {
    Miss miss = miss(key);
    return miss == null ? null : cache.lookUp(miss);
  }

  @Override
  public final <T> @Nullable T get(Object key, @Nullable Class<T> type) {
    ValueWrapper found = get(key);
    Object value = found == null ? null : found.get();
    if (value != null && type != null && !ClassUtils.isAssignableValue(type, value)) {
      throw new IllegalStateException(
          "The value in %s is a %s, not a %s"
              .formatted(cache, value.getClass().getName(), type.getName()));
    }
    return cast(value);
  }

  @Override
  public final <T> @Nullable T get(Object key, Callable<T> method) {
    Object hit = hit(key);
    return cast(hit != null ? hit : cache.syncLoads.get(key, miss(key), method));
  }

  @Override
  public @Nullable CompletableFuture<?> retrieve(Object key) {
    Object hit = hit(key);
    return hit != null ? completedFuture(new SimpleValueWrapper(hit)) : lookUpAsync(miss(key));
  }

  @Nullable CompletableFuture<?> lookUpAsync(@Nullable Miss miss) {
    return miss == null ? null : cache.lookUpAsync(miss);
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> method) {
    Object hit = hit(key);
    return (CompletableFuture<T>)
        (hit != null ? completedFuture(hit) : cache.syncLoads.retrieve(miss(key), method));
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private static <T> @Nullable T cast(@Nullable Object value) {
    return (T) value;
  }

  /** Spring's marker means null, and any copy of it does too. */
  static @Nullable Object withoutMarker(@Nullable Object value) {
    return value instanceof NullValue ? null : value;
  }

  /** Returns null if the key cannot be cached, having removed all that it might equal. */
  final @Nullable Object keyToChange(Object key) {
    Object own = cache.keys.copyOf(key);
    if (own == null && Keys.mayEqualAnother(key)) {
      clear();
    }
    return own;
  }

  @Override
  public void put(Object key, @Nullable Object value) {
    if (WrappedCache.mayBePuttingLate()) {
      evict(key);
      return;
    }
    Object own = keyToChange(key);
    Object stored = withoutMarker(value);
    if (own != null && !defer(held -> held.putOrRefuse(own, stored))) {
      cache.putNow(own, stored);
    }
  }

  /** Atomic across nodes, and so immediate even in a transaction. */
  @Override
  public final @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
    Miss miss = cache.miss(key);
    Object stored = withoutMarker(value);
    if (miss == null || stored == null || miss.isChangedByTransaction()) {
      return Cache.super.putIfAbsent(key, value);
    }
    Object present = cache.tiered.putIfAbsent(miss.key(), stored);
    return present == null ? null : new SimpleValueWrapper(present);
  }

  @Override
  public void evict(Object key) {
    Object own = keyToChange(key);
    if (own != null && !defer(held -> held.evict(own))) {
      cache.evictNow(own);
    }
  }

  /**
   * Immediate by contract. It is repeated after the commit, since others may refill before that.
   */
  @Override
  public final boolean evictIfPresent(Object key) {
    Object own = cache.keys.copyOf(key);
    if (own == null) {
      return Keys.mayEqualAnother(key) && invalidate();
    }
    repeatAfterCommit(held -> held.evict(own));
    cache.evictNow(own);
    return false;
  }

  @Override
  public void clear() {
    if (!defer(Deferred::clear)) {
      cache.tiered.clear();
    }
  }

  /** Immediate and repeated, as {@link #evictIfPresent} is. */
  @Override
  public final boolean invalidate() {
    repeatAfterCommit(Deferred::clear);
    cache.tiered.clear();
    return false;
  }

  void repeatAfterCommit(Consumer<Deferred> change) {
    var unused = defer(change);
  }

  private boolean defer(Consumer<Deferred> change) {
    return Scope.of(cache.snapshots.transaction()).defer(cache, change);
  }

  @Override
  public final String toString() {
    return cache.toString();
  }
}
