package io.tieredcache.spring.internal.cache;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.adapter.TransactionAccess.PutOption;
import io.tieredcache.spring.internal.transaction.CacheStore;
import io.tieredcache.spring.internal.transaction.Change;
import io.tieredcache.spring.internal.transaction.CommitCallbacks;
import io.tieredcache.spring.internal.transaction.Scope;
import io.tieredcache.spring.internal.transaction.Transaction;
import io.tieredcache.spring.internal.transaction.TransactionFences;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.support.NullValue;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.util.ClassUtils;

/**
 * Spring's {@link Cache}, as code sees it that calls it directly. Here a put is unconditional,
 * since nothing tells when its value was read.
 *
 * <p>The subclasses are views: the cache as one annotation of one call sees it. They override the
 * protected steps. Spring keeps a view from before the method until its result is there, so what it
 * remembers needs no thread-local, and nothing is left behind if the method throws.
 */
public class SpringCache implements Cache {
  private static final ThreadLocal<@Nullable UnaryOperator<SpringCache>> redirection =
      new ThreadLocal<>();

  public final CacheStore store;
  public final TransactionFences fences;
  protected final WorkerPool workers;

  /** The cache that the application holds, of which this may be a view. */
  private final SpringCache original;

  private final SyncLoader syncLoader;

  /** The methods whose result types the codec has been told of. */
  private final Set<CachedMethod> readers;

  public SpringCache(
      CacheStore store,
      TransactionFences fences,
      WorkerPool workers,
      @Nullable BackgroundRefresh background) {
    this.store = store;
    this.fences = fences;
    this.workers = workers;
    this.original = this;
    this.syncLoader = new SyncLoader(workers, background);
    this.readers = ConcurrentHashMap.newKeySet();
  }

  protected SpringCache(SpringCache original) {
    this.store = original.store;
    this.fences = original.fences;
    this.workers = original.workers;
    this.original = original;
    this.syncLoader = original.syncLoader;
    this.readers = original.readers;
  }

  /**
   * Sends this thread's direct calls to views, or with null stops that. It serves another library's
   * wrapper, which holds the original cache. Returns what to restore afterwards.
   */
  @CanIgnoreReturnValue
  public static @Nullable UnaryOperator<SpringCache> redirect(
      @Nullable UnaryOperator<SpringCache> toView) {
    UnaryOperator<SpringCache> before = redirection.get();
    redirection.set(toView);
    return before;
  }

  private SpringCache view() {
    UnaryOperator<SpringCache> toView = this == original ? redirection.get() : null;
    return toView == null ? this : toView.apply(this);
  }

  @Override
  public final @Nullable ValueWrapper get(Object key) {
    SpringCache view = view();
    Object hit = view.hit(key);
    return hit != null ? new SimpleValueWrapper(hit) : view.lookUp(view.miss(key));
  }

  @Override
  public final <T> @Nullable T get(Object key, @Nullable Class<T> type) {
    ValueWrapper found = get(key);
    Object value = found == null ? null : found.get();
    if (value != null && type != null && !ClassUtils.isAssignableValue(type, value)) {
      throw new IllegalStateException(
          "The value in %s is a %s, not a %s"
              .formatted(this, value.getClass().getName(), type.getName()));
    }
    return cast(value);
  }

  @Override
  public final <T> @Nullable T get(Object key, Callable<T> method) {
    SpringCache view = view();
    Object hit = view.hit(key);
    return cast(hit != null ? hit : syncLoader.get(key, view.miss(key), method));
  }

  @Override
  public final @Nullable CompletableFuture<?> retrieve(Object key) {
    SpringCache view = view();
    return view.readAsync(key, SimpleValueWrapper::new, view::lookUpAsync);
  }

  @Override
  public final <T> CompletableFuture<T> retrieve(
      Object key, Supplier<CompletableFuture<T>> method) {
    return requireNonNull(
        cast(view().readAsync(key, hit -> hit, miss -> syncLoader.retrieve(miss, method))));
  }

  @Override
  public final void put(Object key, @Nullable Object value) {
    view().putValue(key, withoutMarker(value));
  }

  /** Is atomic across nodes, and so takes effect at once even in a transaction. */
  @Override
  public final @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
    Miss miss = original.miss(key);
    Object stored = withoutMarker(value);
    if (miss == null || stored == null || miss.isChangedByTransaction()) {
      return Cache.super.putIfAbsent(key, value);
    }
    Object present = store.transactional.putIfAbsent(miss.key, stored);
    return present == null ? null : new SimpleValueWrapper(present);
  }

  @Override
  public final void evict(Object key) {
    store.keys.changeOf(key, false, null).ifPresent(view()::change);
  }

  @Override
  public final void clear() {
    view().change(Change.CLEAR);
  }

  @Override
  public final boolean evictIfPresent(Object key) {
    store.keys.changeOf(key, false, null).ifPresent(view()::changeAtOnce);
    return false;
  }

  @Override
  public final boolean invalidate() {
    view().changeAtOnce(Change.CLEAR);
    return false;
  }

  /** Returns the value if L1 can answer. Null says nothing about the key. */
  protected @Nullable Object hit(Object key) {
    return hit(key, null);
  }

  /** A subscriber's transaction takes the place of the thread's. */
  protected final @Nullable Object hit(Object key, @Nullable Transaction ofSubscriber) {
    try {
      return ofSubscriber != null
          ? ofSubscriber.partIn(store).getIfLocal(key)
          : store.access.getIfLocal(key);
    } catch (RuntimeException | StackOverflowError e) {
      return null; // An entity's hashCode can throw, or run in circles. The miss reports that.
    }
  }

  /** Begins a read that L1 could not answer. Returns null if the key cannot be cached. */
  protected @Nullable Miss miss(Object key) {
    return miss(key, null, CachedMethod.NONE, null, value -> true);
  }

  protected final @Nullable Miss miss(
      Object key,
      @Nullable Transaction ofSubscriber,
      CachedMethod method,
      TagExpression.@Nullable Bound tags,
      Predicate<@Nullable Object> usable) {
    if (method != CachedMethod.NONE && !readers.contains(method)) {
      // This lets the node read the classes that the method returns, before it has stored any.
      store.access.codec().declare(method.stored.declared());
      readers.add(method);
    }
    Object own = store.keys.copyOf(key);
    return own == null
        ? null
        : new Miss(store, own, fences.snapshot(ofSubscriber), method, tags, usable);
  }

  protected @Nullable ValueWrapper lookUp(@Nullable Miss miss) {
    return miss == null ? null : miss.lookUp();
  }

  /** In a transaction this blocks, because the method must stay on the transaction's thread. */
  protected @Nullable CompletableFuture<?> lookUpAsync(@Nullable Miss miss) {
    if (miss != null && miss.transaction == null) {
      return workers.handOver(miss.lookUpAsync());
    }
    ValueWrapper found = lookUp(miss);
    return found == null ? null : completedFuture(found);
  }

  protected @Nullable CompletableFuture<?> readAsync(
      Object key,
      UnaryOperator<Object> onHit,
      Function<@Nullable Miss, @Nullable CompletableFuture<?>> onMiss) {
    Object hit = hit(key);
    return hit != null ? completedFuture(onHit.apply(hit)) : onMiss.apply(miss(key));
  }

  protected void putValue(Object key, @Nullable Object value) {
    store.keys.changeOf(key, true, value).ifPresent(this::change);
  }

  /** Makes a change after this thread's transaction has committed, or now if it has none. */
  protected void change(Change wanted) {
    Change change = wanted.isPut() && CommitCallbacks.areRunning() ? wanted.asEviction() : wanted;
    Transaction transaction = fences.transaction();
    if (transaction == null || !transaction.defer(store, change, PutOption.REFUSE_UNSTORABLE)) {
      store.applyUnfenced(change);
    }
  }

  /**
   * Makes a change now, and again after the commit, since others may refill the key before that.
   */
  protected void changeAtOnce(Change change) {
    Scope.of(fences.transaction()).defer(store, change);
    store.applyUnfenced(change);
  }

  /** Tells Spring's error handler of a change that failed. By default the handler throws. */
  public final void report(Change change, RuntimeException failure, CacheErrorHandler handler) {
    Object key = change.key();
    if (key == null) {
      handler.handleCacheClearError(failure, original);
    } else if (change.isPut()) {
      handler.handleCachePutError(failure, original, key, change.value());
    } else {
      handler.handleCacheEvictError(failure, original, key);
    }
  }

  /** Spring's marker means null, and so does any copy of it. */
  private static @Nullable Object withoutMarker(@Nullable Object value) {
    return value instanceof NullValue ? null : value;
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private static <T> @Nullable T cast(@Nullable Object value) {
    return (T) value;
  }

  @Override
  public final String getName() {
    return store.tiered.name();
  }

  @Override
  public final Object getNativeCache() {
    return store.transactional;
  }

  @Override
  public final String toString() {
    return store.tiered.toString();
  }
}
