package io.tieredcache.spring.internal.annotation;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.tieredcache.spring.internal.cache.CachedMethod;
import io.tieredcache.spring.internal.cache.MethodTable;
import io.tieredcache.spring.internal.cache.Miss;
import io.tieredcache.spring.internal.transaction.TransactionFences;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.AbstractCacheInvoker;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * One call of an annotated method through a proxy. It stands between Spring's interceptor and both
 * the caller and the method, so it sees how each of them ends.
 *
 * <p>Spring stops at the first change that fails, but the engine repeats only changes that were
 * tried. So failures wait here until all the method's annotations have had their turn.
 */
public final class MethodCall implements MethodInvocation {
  /** Set while Spring's interceptor runs, but not while the method does. */
  private static final ThreadLocal<@Nullable MethodCall> current = new ThreadLocal<>();

  final CachedMethod method;
  final @Nullable ReactiveCall reactive;

  private final MethodInvocation invocation;
  private final AbstractCacheInvoker aspect;

  /** A call that has none of our caches is left as Spring made it. */
  boolean usesOurCaches;

  boolean changesCaches;

  /** Whether the method has begun the thread's transaction, so that the commit comes next. */
  boolean commitsNext;

  // Guarded by this.
  private Set<Miss> misses = Set.of();
  private @Nullable RuntimeException failure;
  private boolean over;

  private MethodCall(
      MethodInvocation invocation,
      CachedMethod method,
      AbstractCacheInvoker aspect,
      Supplier<TransactionFences> fences) {
    this.invocation = invocation;
    this.method = method;
    this.aspect = aspect;
    // Inside a thread's transaction, any method must run at once and on that thread.
    boolean subscribed =
        method.style.hasSubscriber()
            && !TransactionSynchronizationManager.isActualTransactionActive();
    this.reactive = subscribed ? new ReactiveCall(this, fences) : null;
  }

  /** Returns the call for which Spring is resolving caches, unless it came without a proxy. */
  static @Nullable MethodCall current() {
    return current.get();
  }

  private @Nullable Object run(MethodInterceptor spring) throws Throwable {
    if (reactive != null) {
      return reactive.run(spring);
    }
    Object result = intercept(spring);
    if (usesOurCaches && result instanceof CompletableFuture<?> future) {
      return !changesCaches && future.isDone() && !future.isCompletedExceptionally()
          ? future
          : future.handle(this::outcomeOf).thenCompose(outcome -> outcome);
    }
    if (changesCaches) {
      synchronized (this) {
        over = true; // The caller is gone, so a later failure must be thrown at once.
        throwFailure();
      }
    }
    return result;
  }

  @Nullable Object intercept(MethodInterceptor spring) throws Throwable {
    MethodCall outer = current.get();
    current.set(this);
    try {
      return spring.invoke(this);
    } catch (Throwable thrown) {
      reportToMisses(thrown).join();
      throw thrown;
    } finally {
      current.set(outer); // Setting null leaks nothing, and is cheaper than removing.
    }
  }

  private CompletableFuture<@Nullable Object> outcomeOf(
      @Nullable Object value, @Nullable Throwable thrown) {
    if (thrown == null) {
      throwFailure();
      return completedFuture(value);
    }
    return failedFuture(noteAsyncFailure(thrown));
  }

  /** Returns what the method threw. After an asynchronous lookup, Spring leaves it wrapped. */
  Throwable noteAsyncFailure(Throwable thrown) {
    Throwable cause = thrown instanceof CompletionException ? thrown.getCause() : thrown;
    Throwable original = cause instanceof ThrowableWrapper wrapper ? wrapper.getOriginal() : thrown;
    var unused = reportToMisses(original);
    return original;
  }

  @Override
  public @Nullable Object proceed() throws Throwable {
    return reactive != null ? reactive.proceed() : runMethod();
  }

  @Nullable Object runMethod() throws Throwable {
    MethodCall outer = current.get();
    current.set(null);
    try {
      return invocation.proceed();
    } finally {
      current.set(outer);
    }
  }

  /** Spring tells a cache nothing if the method throws, though that may outdate its backup. */
  synchronized void noteMiss(Miss miss) {
    if (misses.isEmpty()) {
      misses = new HashSet<>(2);
    }
    misses.add(miss);
  }

  private CompletableFuture<?> reportToMisses(Throwable thrown) {
    Set<Miss> missed;
    synchronized (this) {
      missed = misses;
      misses = Set.of();
    }
    return CompletableFuture.allOf(
        missed.stream().map(miss -> miss.reportFailure(thrown)).toArray(CompletableFuture[]::new));
  }

  /** Gives a failed change to the error handler, and holds back whatever that throws. */
  void handleFailedChange(Consumer<CacheErrorHandler> handle) {
    try {
      handle.accept(aspect.getErrorHandler());
    } catch (RuntimeException e) {
      synchronized (this) {
        if (over) {
          throw e;
        }
        failure = failure == null ? e : failure;
      }
    }
  }

  synchronized void throwFailure() {
    RuntimeException thrown = failure;
    failure = null;
    if (thrown != null) {
      throw thrown;
    }
  }

  @Override
  public Method getMethod() {
    return invocation.getMethod();
  }

  @Override
  public Object[] getArguments() {
    return invocation.getArguments();
  }

  @Override
  public @Nullable Object getThis() {
    return invocation.getThis();
  }

  @Override
  public AccessibleObject getStaticPart() {
    return invocation.getStaticPart();
  }

  /**
   * Runs one of Spring's cache interceptors inside a {@link MethodCall}.
   *
   * @param <I> the interceptor for Spring's annotations, or the one for JSR-107's
   */
  public record Interceptor<I extends AbstractCacheInvoker & MethodInterceptor>(
      Supplier<I> interceptor, MethodTable methods, Supplier<TransactionFences> fences)
      implements MethodInterceptor {

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
      I spring = interceptor.get();
      return callOf(invocation, spring).run(spring);
    }

    private MethodCall callOf(MethodInvocation invocation, I spring) {
      CachedMethod method =
          methods.get(invocation.getMethod(), requireNonNull(invocation.getThis()).getClass());
      return new MethodCall(invocation, method, spring, fences);
    }

    /** Returns the advice for the place directly inside a {@code TransactionInterceptor}. */
    public MethodInterceptor insideTransaction() {
      return invocation -> {
        I spring = interceptor.get();
        MethodCall call = callOf(invocation, spring);
        call.commitsNext = !call.method.style.hasSubscriber() && beginsTransaction();
        return call.run(spring);
      };
    }

    private static boolean beginsTransaction() {
      try {
        return TransactionAspectSupport.currentTransactionStatus().isNewTransaction();
      } catch (NoTransactionException e) {
        return false; // The advisor's pointcut is wider than its transaction attributes.
      }
    }
  }
}
