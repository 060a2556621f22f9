package io.tieredcache.spring.internal.annotation;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.TieredCache;
import io.tieredcache.spring.internal.cache.SpringCache;
import io.tieredcache.spring.internal.transaction.CommitCallbacks;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.transaction.TransactionAwareCacheDecorator;
import org.springframework.util.ClassUtils;

/**
 * Another library's cache that may wrap one of ours, for tracing or to add a tenant to keys, as one
 * annotation of one call sees it. The wrapper holds the {@link SpringCache} itself, so while the
 * wrapper runs, a thread-local tells that cache which annotation it is serving.
 */
final class WrappedCache implements Cache {
  private static final boolean HAS_DECORATOR =
      ClassUtils.isPresent(
          "org.springframework.cache.transaction.TransactionAwareCacheDecorator",
          WrappedCache.class.getClassLoader());

  private final Cache wrapper;
  private final AnnotationCall annotation;
  private final Map<SpringCache, SpringCache> views = new ConcurrentHashMap<>(2);
  private volatile boolean methodRan;
  private volatile boolean foundOtherType;

  WrappedCache(Cache wrapper, AnnotationCall annotation) {
    this.wrapper = wrapper;
    this.annotation = annotation;
  }

  /** Our caches wait for the commit themselves, and Spring's decorator would only hide when. */
  static Cache withoutTransactionDecorator(Cache cache) {
    return HAS_DECORATOR && cache instanceof TransactionAwareCacheDecorator decorator
        ? decorator.getTargetCache()
        : cache;
  }

  /** Spring's own classes say truly what they stand on. Any other may not. */
  static boolean mayLeadToOurs(Cache cache) {
    return !cache.getClass().getName().startsWith("org.springframework.")
        || cache.getNativeCache() instanceof TieredCache;
  }

  /** Returns whether the wrapper answered with a value that the method cannot return. */
  boolean foundOtherType() {
    return foundOtherType;
  }

  private SpringCache viewOf(SpringCache cache) {
    return views.computeIfAbsent(cache, first -> annotation.viewOf(cache, this));
  }

  private <T extends @Nullable Object> T inWrapper(Supplier<T> call) {
    var outer = SpringCache.redirect(this::viewOf);
    try {
      return call.get();
    } finally {
      SpringCache.redirect(outer);
    }
  }

  private void changeInWrapper(Runnable change) {
    var outer = SpringCache.redirect(this::viewOf);
    try {
      change.run();
    } finally {
      SpringCache.redirect(outer);
    }
  }

  /** Returns whether to ask again. Our views then miss, and replace what they hold. */
  private boolean isOtherType(@Nullable Object value) {
    foundOtherType = !views.isEmpty() && !methodRan && !annotation.method.canReturn(value);
    return foundOtherType;
  }

  @Override
  public @Nullable ValueWrapper get(Object key) {
    Supplier<@Nullable ValueWrapper> read = () -> wrapper.get(key);
    ValueWrapper found = inWrapper(read);
    return found != null && isOtherType(found.get()) ? inWrapper(read) : found;
  }

  @Override
  public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
    return inWrapper(() -> wrapper.get(key, type));
  }

  @Override
  public <T> @Nullable T get(Object key, Callable<T> method) {
    Callable<T> outside =
        () -> {
          var outer = SpringCache.redirect(null);
          methodRan = true;
          try {
            return method.call();
          } finally {
            SpringCache.redirect(outer);
          }
        };
    Supplier<@Nullable T> read = () -> wrapper.get(key, outside);
    T found = inWrapper(read);
    return isOtherType(found) ? inWrapper(read) : found;
  }

  @Override
  public @Nullable CompletableFuture<?> retrieve(Object key) {
    Supplier<@Nullable CompletableFuture<?>> read = () -> wrapper.retrieve(key);
    CompletableFuture<?> first = inWrapper(read);
    if (first == null || views.isEmpty()) {
      return first;
    }
    return first.<@Nullable Object>thenCompose(
        found -> {
          Object value = found instanceof ValueWrapper wrapped ? wrapped.get() : found;
          CompletableFuture<?> last = found != null && isOtherType(value) ? inWrapper(read) : first;
          return last == null ? completedFuture(null) : last.thenApply(again -> again);
        });
  }

  @Override
  public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> method) {
    Supplier<CompletableFuture<T>> outside =
        () -> {
          var outer = SpringCache.redirect(null);
          methodRan = true;
          try {
            return method.get();
          } finally {
            SpringCache.redirect(outer);
          }
        };
    Supplier<CompletableFuture<T>> read = () -> wrapper.retrieve(key, outside);
    CompletableFuture<T> first = inWrapper(read);
    return views.isEmpty()
        ? first
        : first.thenCompose(found -> isOtherType(found) ? inWrapper(read) : first);
  }

  @Override
  public void put(Object key, @Nullable Object value) {
    Runnable put = () -> changeInWrapper(() -> wrapper.put(key, value));
    if (wrapper.getNativeCache() instanceof TieredCache) {
      CommitCallbacks.watch(put);
    } else {
      put.run();
    }
  }

  @Override
  public void evict(Object key) {
    changeInWrapper(() -> wrapper.evict(key));
  }

  @Override
  public boolean evictIfPresent(Object key) {
    return inWrapper(() -> wrapper.evictIfPresent(key));
  }

  @Override
  public void clear() {
    changeInWrapper(wrapper::clear);
  }

  @Override
  public boolean invalidate() {
    return inWrapper(wrapper::invalidate);
  }

  @Override
  public String getName() {
    return wrapper.getName();
  }

  @Override
  public Object getNativeCache() {
    return wrapper.getNativeCache();
  }

  @Override
  public String toString() {
    return wrapper.toString();
  }
}
