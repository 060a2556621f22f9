package io.tieredcache.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.TieredCache;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.transaction.TransactionAwareCacheDecorator;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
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

  private static final ThreadLocal<@Nullable WrappedCache> running = new ThreadLocal<>();
  private static final ThreadLocal<@Nullable LatePuts> committing = new ThreadLocal<>();

  private final Cache wrapper;
  private final AnnotationCall annotation;
  private final Map<SpringCache, CacheView> views = new ConcurrentHashMap<>(2);
  private volatile boolean methodRan;
  private volatile boolean foundOtherType;

  WrappedCache(Cache wrapper, AnnotationCall annotation) {
    this.wrapper = wrapper;
    this.annotation = annotation;
  }

  /** Our caches wait for the commit themselves, and Spring's decorator would only hide when. */
  static Cache unwrap(Cache cache) {
    return HAS_DECORATOR && cache instanceof TransactionAwareCacheDecorator decorator
        ? decorator.getTargetCache()
        : cache;
  }

  /** Spring's own classes say truly what they stand on. Any other may not. */
  static boolean mayLeadToOurs(Cache cache) {
    return !cache.getClass().getName().startsWith("org.springframework.")
        || cache.getNativeCache() instanceof TieredCache;
  }

  /** Returns the view that this thread's wrapper is calling for, if there is one. */
  static @Nullable CacheView currentViewOf(SpringCache cache) {
    WrappedCache current = running.get();
    return current == null
        ? null
        : current.views.computeIfAbsent(cache, first -> current.annotation.viewOf(cache, current));
  }

  /** Returns whether a direct put may really be an annotation's, which a wrapper held back. */
  static boolean mayBePuttingLate() {
    return committing.get() != null;
  }

  /** Returns whether the wrapper answered with a value that the method cannot return. */
  boolean foundOtherType() {
    return foundOtherType;
  }

  private <T extends @Nullable Object> T inWrapper(Supplier<T> call) {
    WrappedCache outer = running.get();
    running.set(this);
    try {
      return call.get();
    } finally {
      running.set(outer);
    }
  }

  private void change(Runnable change) {
    var unused =
        inWrapper(
            () -> {
              change.run();
              return true;
            });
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
          WrappedCache outer = leaveForMethod();
          try {
            return method.call();
          } finally {
            running.set(outer);
          }
        };
    Supplier<@Nullable T> read = () -> wrapper.get(key, outside);
    T found = inWrapper(read);
    return isOtherType(found) ? inWrapper(read) : found;
  }

  private @Nullable WrappedCache leaveForMethod() {
    WrappedCache outer = running.get();
    running.set(null);
    methodRan = true;
    return outer;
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
          WrappedCache outer = leaveForMethod();
          try {
            return method.get();
          } finally {
            running.set(outer);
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
    if (TransactionSynchronizationManager.isSynchronizationActive()
        && wrapper.getNativeCache() instanceof TieredCache) {
      int callbacks = TransactionSynchronizationManager.getSynchronizations().size();
      change(() -> wrapper.put(key, value));
      if (TransactionSynchronizationManager.getSynchronizations().size() > callbacks) {
        TransactionSynchronizationManager.registerSynchronization(LatePuts.INSTANCE);
      }
    } else {
      change(() -> wrapper.put(key, value));
    }
  }

  @Override
  public void evict(Object key) {
    change(() -> wrapper.evict(key));
  }

  @Override
  public boolean evictIfPresent(Object key) {
    return inWrapper(() -> wrapper.evictIfPresent(key));
  }

  @Override
  public void clear() {
    change(wrapper::clear);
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

  /**
   * Marks the callbacks of a commit among which a wrapper will make a put that it held back. By
   * then the put has lost its fence, so it must evict.
   */
  private enum LatePuts implements TransactionSynchronization {
    INSTANCE;

    @Override
    public int getOrder() {
      return HIGHEST_PRECEDENCE;
    }

    @Override
    public void afterCommit() {
      committing.set(this);
    }

    @Override
    public void afterCompletion(int status) {
      committing.remove();
    }
  }
}
