package io.tieredcache.spring;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.base.Throwables;
import com.google.common.collect.MapMaker;
import io.tieredcache.LoadException;
import io.tieredcache.adapter.LoadDeclined;
import io.tieredcache.adapter.LoadScope;
import io.tieredcache.spring.RunningMethods.Frame;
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
final class SyncLoads {
  private final SpringCache cache;
  private final RunningMethods running;

  /** What shared runs have thrown, by identity. Only calls of the same method share that. */
  private final Map<Throwable, CachedMethod> throwers = new MapMaker().weakKeys().makeMap();

  SyncLoads(SpringCache cache) {
    this.cache = cache;
    this.running = new RunningMethods(cache);
  }

  /** Without a miss, the key cannot be cached. */
  @Nullable Object get(Object key, @Nullable Miss miss, Callable<?> method) {
    Callable<CompletableFuture<?>> asFuture = () -> completedFuture(method.call());
    try {
      return (miss == null ? runUncached(asFuture) : get(running.frameOf(miss, asFuture))).join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof MethodRun.Failure failure) {
        throw new Cache.ValueRetrievalException(key, method, failure.thrown());
      }
      Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
      throw e;
    }
  }

  private CompletableFuture<@Nullable Object> get(Frame call) {
    return mayShare(call) ? shareOnThisThread(call) : keepPrivate(call);
  }

  CompletableFuture<?> retrieve(
      @Nullable Miss miss, Supplier<? extends CompletableFuture<?>> method) {
    CompletableFuture<@Nullable Object> outcome =
        miss == null ? runUncached(method::get) : retrieve(running.frameOf(miss, method::get));
    return cache.workers.handOver(
        outcome.exceptionallyCompose(failure -> failedFuture(original(failure))));
  }

  private CompletableFuture<@Nullable Object> retrieve(Frame call) {
    if (call.miss.transaction() != null) {
      return keepPrivate(call);
    }
    if (call.isInsideOwnKey() || call.miss.snapshot().isUnknown()) {
      return runAlone(call);
    }
    return share(call, cache.workers.forOneTask(), cache.workers.forOneTask());
  }

  private static Throwable original(Throwable failure) {
    Throwable thrown = requireNonNull(failure.getCause());
    return thrown instanceof MethodRun.Failure carrier ? carrier.original() : thrown;
  }

  private static boolean mayShare(Frame call) {
    Miss miss = call.miss;
    Snapshot snapshot = miss.snapshot();
    Transaction transaction = miss.transaction();
    return (transaction == null || transaction.seesOnlyCommittedData())
        && !miss.isChangedByTransaction()
        && !((snapshot.beganEarlier() || snapshot.isUnknown()) && miss.isOvertaken())
        && !call.isInsideOwnKey();
  }

  /** Runs the steps that the engine hands back, so that the method has its caller's thread. */
  private CompletableFuture<@Nullable Object> shareOnThisThread(Frame call) {
    BlockingQueue<Runnable> steps = new LinkedBlockingQueue<>(); // Three at most.
    CompletableFuture<Void> gone = new CompletableFuture<>();
    // A turn that comes after the caller has left must still run, to give the lease back.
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
      call.run.start();
      return call.run.result.copy();
    } finally {
      gone.complete(null);
    }
  }

  private CompletableFuture<@Nullable Object> share(
      Frame call, Executor forMethod, Executor forOutcome) {
    Miss miss = call.miss;
    MethodRun run = call.run;
    if (cache.background != null) {
      cache.background.offer(miss.key(), run);
    }
    AtomicBoolean led = new AtomicBoolean();
    Function<Object, CompletableFuture<@Nullable Object>> loader =
        key -> {
          Executor partOfLoad = LoadScope.current();
          return CompletableFuture.runAsync(
                  () -> partOfLoad.execute(() -> led.set(run.start())), forMethod)
              .thenCompose(started -> led.get() ? resultForOthers(call) : declined());
        };
    CompletableFuture<@Nullable Object> answer = load(miss, loader);
    call.limitWait(
        answer, () -> answer.completeExceptionally(new CompletionException(new LoadDeclined())));
    return answer
        .handleAsync(
            (value, failure) -> {
              Throwable cause = failure == null ? null : failure.getCause();
              return led.get() ? asLeader(call, value, cause) : asFollower(call, value, cause);
            },
            forOutcome)
        .thenCompose(outcome -> outcome);
  }

  /** The engine gets the method's own exception, to judge and to name. */
  private CompletableFuture<@Nullable Object> resultForOthers(Frame call) {
    return call.run
        .result
        .thenCompose(value -> confirm(call.miss, value))
        .exceptionallyCompose(
            failure -> {
              Throwable thrown = original(failure);
              throwers.put(thrown, call.miss.method());
              return failedFuture(thrown);
            });
  }

  /**
   * The lease fences what follows it, but not what came between an older snapshot and the lease.
   */
  private CompletableFuture<@Nullable Object> confirm(Miss miss, @Nullable Object value) {
    return miss.snapshot().beganEarlier()
        ? cache
            .sync()
            .thenCompose(synced -> miss.isOvertaken() ? declined() : completedFuture(value))
        : completedFuture(value);
  }

  /** The engine's answer is a backup, if the method has failed or has outlasted its deadline. */
  private CompletableFuture<@Nullable Object> asLeader(
      Frame call, @Nullable Object backup, @Nullable Throwable failure) {
    CompletableFuture<@Nullable Object> own = call.run.result;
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
      Frame call, @Nullable Object answer, @Nullable Throwable failure) {
    if (failure == null) {
      return call.miss.accepts(answer) ? completedFuture(answer) : runAlone(call);
    }
    if (!(failure instanceof LoadException load)) {
      return failure instanceof LoadDeclined ? runAlone(call) : failedFuture(failure);
    }
    CachedMethod method = call.miss.method();
    Throwable thrown = load.getCause();
    if (thrown != null && throwers.get(thrown) == method) {
      // Spring's interceptor expects what a method throws in its wrapper.
      return failedFuture(
          new MethodRun.Failure(
              method == CachedMethod.NONE ? thrown : new ThrowableWrapper(thrown)));
    }
    boolean unanswered =
        load.reason() == LoadException.Reason.FAILED
            || load.reason() == LoadException.Reason.TIMED_OUT;
    return unanswered ? runAlone(call) : failedFuture(failure);
  }

  private CompletableFuture<@Nullable Object> keepPrivate(Frame call) {
    ValueWrapper found = cache.lookUp(call.miss);
    return found != null ? completedFuture(found.get()) : runAlone(call);
  }

  private CompletableFuture<@Nullable Object> runAlone(Frame call) {
    call.run.start();
    return call.run
        .result
        .thenCompose(value -> call.miss.fill(value).<@Nullable Object>thenApply(stored -> value))
        .exceptionallyCompose(failure -> answerFailure(call, failure));
  }

  /** Answers an outage from the backup. Any other exception ends that, and reaches the caller. */
  private CompletableFuture<@Nullable Object> answerFailure(Frame call, Throwable failure) {
    if (!(failure.getCause() instanceof MethodRun.Failure thrown)) {
      return failedFuture(failure);
    }
    Miss miss = call.miss;
    boolean mayUseBackup =
        !miss.isChangedByTransaction() && !isDoomed(miss) && !call.isInsideOwnKey();
    return cache
        .isReadable(miss.key())
        .thenCompose(
            readable ->
                miss.reportFailure(thrown.original())
                    .thenCompose(
                        backup ->
                            backup != null && mayUseBackup && readable && miss.accepts(backup)
                                ? completedFuture(backup)
                                : failedFuture(failure)));
  }

  private static CompletableFuture<@Nullable Object> runUncached(
      Callable<? extends CompletableFuture<?>> method) {
    MethodRun run = new MethodRun(method);
    run.start();
    return run.result.copy();
  }

  /** An answer would only hide the cause of the rollback that is bound to follow. */
  private static boolean isDoomed(Miss miss) {
    Transaction transaction = miss.transaction();
    return transaction != null && transaction.isDoomed();
  }

  private CompletableFuture<@Nullable Object> load(
      Miss miss, Function<Object, CompletableFuture<@Nullable Object>> loader) {
    return cache
        .isReadable(miss.key())
        .thenCompose(
            readable -> readable ? cache.tiered.async().get(miss.key(), loader) : declined());
  }

  private static CompletableFuture<@Nullable Object> declined() {
    return failedFuture(new LoadDeclined());
  }
}
