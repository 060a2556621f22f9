package io.tieredcache.spring.internal.cache;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.base.Throwables;
import com.google.common.collect.MapMaker;
import io.tieredcache.LoadException;
import io.tieredcache.StoreException;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.LoadDeclined;
import io.tieredcache.adapter.LoadScope;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;

/**
 * The misses of {@code sync=true} methods. A result that all may see is loaded under the engine's
 * lease, once across all nodes. Any other call runs its method alone and offers the result as a
 * fill.
 *
 * <p>The engine only ever gets a future, so its deadline never interrupts the method. Each failure
 * here is that of a dependent stage, so it arrives as the cause of a {@link CompletionException}.
 */
final class SyncLoader {
  private final WorkerPool workers;
  private final @Nullable BackgroundRefresh background;
  private final DeadlockGuard deadlocks;

  /** What shared runs have thrown, by identity. Only calls of the same method share that. */
  private final Map<Throwable, CachedMethod> throwers = new MapMaker().weakKeys().makeMap();

  SyncLoader(WorkerPool workers, @Nullable BackgroundRefresh background) {
    this.workers = workers;
    this.background = background;
    this.deadlocks = new DeadlockGuard(workers);
  }

  /** Without a miss, the key cannot be cached. */
  @Nullable Object get(Object key, @Nullable Miss miss, Callable<?> method) {
    Callable<CompletableFuture<?>> asFuture = () -> completedFuture(method.call());
    try {
      if (miss == null) {
        return SyncCall.run(asFuture, new CompletableFuture<>()).copy().join();
      }
      SyncCall call = new SyncCall(miss, asFuture);
      return (mayShare(call) ? shareOnThisThread(call) : keepPrivate(call)).join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof SyncCall.Failure failure) {
        throw new Cache.ValueRetrievalException(key, method, failure.getCause());
      }
      Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
      throw e;
    }
  }

  CompletableFuture<?> retrieve(
      @Nullable Miss miss, Supplier<? extends CompletableFuture<?>> method) {
    CompletableFuture<@Nullable Object> outcome =
        miss == null
            ? SyncCall.run(method::get, new CompletableFuture<>()).copy()
            : retrieve(new SyncCall(miss, method::get));
    return workers.handOver(
        outcome.exceptionallyCompose(failure -> failedFuture(original(failure))));
  }

  private CompletableFuture<@Nullable Object> retrieve(SyncCall call) {
    if (call.miss.transaction != null) {
      return keepPrivate(call);
    }
    if (call.isInsideOwnKey() || call.miss.snapshot.isUnknown()) {
      return runAlone(call);
    }
    return share(call, workers.forOneTask(), workers.forOneTask());
  }

  private static Throwable original(Throwable failure) {
    Throwable thrown = requireNonNull(failure.getCause());
    return thrown instanceof SyncCall.Failure carrier ? carrier.original() : thrown;
  }

  private static boolean mayShare(SyncCall call) {
    Miss miss = call.miss;
    return miss.readsSharedData()
        && !((miss.snapshot.beganEarlier() || miss.snapshot.isUnknown()) && miss.isOvertaken())
        && !call.isInsideOwnKey();
  }

  /** Runs the steps that the engine hands back, so that the method has its caller's thread. */
  private CompletableFuture<@Nullable Object> shareOnThisThread(SyncCall call) {
    BlockingQueue<Runnable> steps = new LinkedBlockingQueue<>(); // Three at most.
    CompletableFuture<Void> gone = new CompletableFuture<>();
    // A step that comes after the caller has left must still run, to give the lease back.
    Executor here =
        step -> {
          Runnable once = new FutureTask<>(step, null);
          steps.add(once);
          gone.thenRun(once);
        };
    CompletableFuture<@Nullable Object> outcome = share(call, here, steps::add);
    outcome.whenComplete((value, failure) -> steps.add(() -> {}));
    try {
      while (!outcome.isDone()) {
        steps.take().run();
      }
      return outcome;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt(); // The method answers that as it would without a cache.
      call.start();
      return call.result.copy();
    } finally {
      gone.complete(null);
    }
  }

  private CompletableFuture<@Nullable Object> share(
      SyncCall call, Executor forMethod, Executor forOutcome) {
    Miss miss = call.miss;

    if (background != null) {
      background.offer(miss.key, call);
    }
    AtomicBoolean led = new AtomicBoolean();
    Function<Object, CompletableFuture<@Nullable Object>> loader =
        key -> {
          Executor partOfLoad = LoadScope.current();
          return CompletableFuture.runAsync(
                  () -> partOfLoad.execute(() -> led.set(call.start())), forMethod)
              .thenCompose(started -> led.get() ? resultForOthers(call) : declined());
        };
    return deadlocks
        .guard(call, () -> miss.store.afterFill(miss.key).thenCompose(ready -> load(miss, loader)))
        .handleAsync(
            (value, failure) -> {
              Throwable cause = failure == null ? null : failure.getCause();
              return led.get() ? asLeader(call, value, cause) : asFollower(call, value, cause);
            },
            forOutcome)
        .thenCompose(outcome -> outcome);
  }

  private static CompletableFuture<@Nullable Object> load(
      Miss miss, Function<Object, CompletableFuture<@Nullable Object>> loader) {
    return miss.tags == null
        ? miss.store.tiered.async().get(miss.key, loader)
        : CacheAccess.of(miss.store.tiered).getAsync(miss.key, loader, miss.tags);
  }

  /** Gives the engine the method's own exception, so that it can tell an outage from an answer. */
  private CompletableFuture<@Nullable Object> resultForOthers(SyncCall call) {
    return call.result
        .thenCompose(value -> confirm(call.miss, value))
        .exceptionallyCompose(
            failure -> {
              Throwable thrown = original(failure);
              throwers.put(thrown, call.miss.method);
              return failedFuture(thrown);
            });
  }

  /** The lease protects against later changes only, so check for one since an older snapshot. */
  private CompletableFuture<@Nullable Object> confirm(Miss miss, @Nullable Object value) {
    return miss.snapshot.beganEarlier()
        ? miss.store
            .sync()
            .thenCompose(synced -> miss.isOvertaken(value) ? declined() : completedFuture(value))
        : completedFuture(value);
  }

  /** The engine's answer is a backup, if the method has failed or has outlasted its deadline. */
  private CompletableFuture<@Nullable Object> asLeader(
      SyncCall call, @Nullable Object backup, @Nullable Throwable failure) {
    CompletableFuture<@Nullable Object> own = call.result;
    if (failure != null) {
      return own;
    }
    if (own.isDone()) {
      // After the deadline the engine has not seen the exception, which may be no outage.
      return own.copy().exceptionallyCompose(thrown -> answerFailure(call, thrown));
    }
    return call.miss.accepts(backup) ? completedFuture(backup) : own;
  }

  private CompletableFuture<@Nullable Object> asFollower(
      SyncCall call, @Nullable Object answer, @Nullable Throwable failure) {
    if (failure == null) {
      return call.miss.accepts(answer) ? completedFuture(answer) : runAlone(call);
    }
    if (!(failure instanceof LoadException load)) {
      // A strict read that cannot catch up with Redis fails with a StoreException.
      return failure instanceof LoadDeclined || failure instanceof StoreException
          ? runAlone(call)
          : failedFuture(failure);
    }
    CachedMethod method = call.miss.method;
    Throwable thrown = load.getCause();
    if (thrown != null && throwers.get(thrown) == method) {
      // Spring's interceptor expects what a method throws in its wrapper.
      return failedFuture(
          new SyncCall.Failure(
              method == CachedMethod.NONE ? thrown : new ThrowableWrapper(thrown)));
    }
    boolean unanswered =
        load.reason() == LoadException.Reason.FAILED
            || load.reason() == LoadException.Reason.TIMED_OUT;
    return unanswered ? runAlone(call) : failedFuture(failure);
  }

  private CompletableFuture<@Nullable Object> keepPrivate(SyncCall call) {
    ValueWrapper found = call.miss.lookUp();
    return found != null ? completedFuture(found.get()) : runAlone(call);
  }

  private CompletableFuture<@Nullable Object> runAlone(SyncCall call) {
    call.start();
    return call.result
        .thenCompose(value -> call.miss.fill(value).<@Nullable Object>thenApply(stored -> value))
        .exceptionallyCompose(failure -> answerFailure(call, failure));
  }

  /** Answers an outage from the backup. Any other exception ends that, and reaches the caller. */
  private CompletableFuture<@Nullable Object> answerFailure(SyncCall call, Throwable failure) {
    if (!(failure.getCause() instanceof SyncCall.Failure thrown)) {
      return failedFuture(failure);
    }
    Miss miss = call.miss;
    // In a transaction that is bound to roll back, the backup would only hide the cause.
    boolean mayUseBackup =
        !miss.mayBeEndedByTransaction()
            && (miss.transaction == null || !miss.transaction.isRollbackOnly())
            && !call.isInsideOwnKey();
    return miss.reportFailure(thrown.original())
        .thenCompose(
            backup ->
                backup != null && mayUseBackup && miss.accepts(backup)
                    ? completedFuture(backup)
                    : failedFuture(failure));
  }

  private static CompletableFuture<@Nullable Object> declined() {
    return failedFuture(new LoadDeclined());
  }
}
