package io.tieredcache.spring;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.base.Throwables;
import io.tieredcache.LoadException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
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
  /** How long a call whose method failed alone waits for another's load, if there is no backup. */
  private static final long BACKUP_WAIT_SECONDS = 2;

  private final SpringCache cache;

  /** A method that calls another with the same key must not wait for itself. */
  private final Set<Map.Entry<Thread, Object>> running = ConcurrentHashMap.newKeySet();

  SyncLoads(SpringCache cache) {
    this.cache = cache;
  }

  @Nullable Object get(Miss miss, Callable<?> method) {
    MethodRun run = runOf(miss, () -> completedFuture(method.call()));
    try {
      return (mayShare(miss) ? shareOnThisThread(miss, run) : keepPrivate(miss, run)).join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof MethodRun.Failure failure) {
        throw new Cache.ValueRetrievalException(miss.key(), method, failure.thrown());
      }
      Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
      throw e;
    }
  }

  CompletableFuture<?> retrieve(Miss miss, Supplier<? extends CompletableFuture<?>> method) {
    MethodRun run = runOf(miss, method::get);
    Workers workers = cache.workers;
    CompletableFuture<@Nullable Object> outcome;
    if (miss.transaction() != null) {
      outcome = keepPrivate(miss, run);
    } else if (isNested(miss) || miss.fence() == Snapshots.UNKNOWN) {
      outcome = runAlone(miss, run);
    } else {
      outcome = share(miss, run, workers.forOneTask(), workers.forOneTask());
    }
    return workers.handOver(
        outcome.exceptionallyCompose(failure -> failedFuture(original(failure))));
  }

  private static Throwable original(Throwable failure) {
    Throwable thrown = requireNonNull(failure.getCause());
    thrown = thrown instanceof MethodRun.Failure carrier ? carrier.thrown() : thrown;
    return thrown instanceof ThrowableWrapper wrapper ? wrapper.getOriginal() : thrown;
  }

  private MethodRun runOf(Miss miss, Callable<? extends CompletableFuture<?>> method) {
    return new MethodRun(
        () -> {
          Map.Entry<Thread, Object> mark = Map.entry(Thread.currentThread(), miss.key());
          boolean outermost = running.add(mark);
          try {
            return method.call();
          } finally {
            if (outermost) {
              running.remove(mark);
            }
          }
        });
  }

  private boolean isNested(Miss miss) {
    return running.contains(Map.entry(Thread.currentThread(), miss.key()));
  }

  private boolean mayShare(Miss miss) {
    Transaction transaction = miss.transaction();
    return (transaction == null || transaction.seesOnlyCommittedData())
        && !miss.isChangedByTransaction()
        && !((miss.fencedEarlier() || miss.fence() == Snapshots.UNKNOWN) && miss.isOvertaken())
        && !isNested(miss);
  }

  /** Runs the steps that the engine hands back, so that the method has its caller's thread. */
  private CompletableFuture<@Nullable Object> shareOnThisThread(Miss miss, MethodRun run) {
    BlockingQueue<Runnable> steps = new LinkedBlockingQueue<>(); // Three at most.
    CompletableFuture<Void> gone = new CompletableFuture<>();
    // A turn that comes after an interrupt must still run, to give the lease back.
    Executor here =
        step -> {
          Runnable once = new FutureTask<>(step, null);
          steps.add(once);
          gone.thenRun(once);
        };
    CompletableFuture<@Nullable Object> outcome = share(miss, run, here, steps::add);
    outcome.whenComplete((value, failure) -> steps.add(() -> {}));
    try {
      while (!outcome.isDone()) {
        steps.take().run();
      }
      return outcome;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt(); // The method answers that as it would without a cache.
      run.start();
      return run.result;
    } finally {
      gone.complete(null);
    }
  }

  private CompletableFuture<@Nullable Object> share(
      Miss miss, MethodRun run, Executor forMethod, Executor forOutcome) {
    if (cache.background != null) {
      cache.background.offer(miss.key(), run);
    }
    AtomicBoolean led = new AtomicBoolean();
    Function<Object, CompletableFuture<@Nullable Object>> loader =
        key ->
            CompletableFuture.runAsync(() -> led.set(run.start()), forMethod)
                .thenCompose(
                    started ->
                        led.get()
                            ? run.result.thenCompose(value -> confirm(miss, value))
                            : declined());
    return load(miss, loader)
        .handleAsync(
            (value, failure) -> {
              Throwable cause = failure == null ? null : failure.getCause();
              return led.get()
                  ? asLeader(miss, run, value, cause)
                  : asFollower(miss, run, value, cause);
            },
            forOutcome)
        .thenCompose(outcome -> outcome);
  }

  /**
   * The lease fences what follows it, but not what came between an older snapshot and the lease.
   */
  private CompletableFuture<@Nullable Object> confirm(Miss miss, @Nullable Object value) {
    return miss.fencedEarlier()
        ? cache
            .sync()
            .thenCompose(synced -> miss.isOvertaken() ? declined() : completedFuture(value))
        : completedFuture(value);
  }

  private static CompletableFuture<@Nullable Object> asLeader(
      Miss miss, MethodRun run, @Nullable Object answer, @Nullable Throwable failure) {
    if (run.result.isDone() && !run.result.isCompletedExceptionally()) {
      boolean unstorable =
          failure instanceof LoadException load
              && load.getCause() instanceof IllegalArgumentException;
      return unstorable ? failedFuture(requireNonNull(failure).getCause()) : run.result;
    }
    return failure == null && !isDoomed(miss) ? completedFuture(answer) : run.result;
  }

  private CompletableFuture<@Nullable Object> asFollower(
      Miss miss, MethodRun run, @Nullable Object answer, @Nullable Throwable failure) {
    if (failure == null) {
      return completedFuture(answer);
    }
    if (failure.getCause() instanceof MethodRun.Failure shared) {
      return failedFuture(shared);
    }
    boolean unanswered =
        failure instanceof Declined
            || (failure instanceof LoadException load
                && (load.reason() == LoadException.Reason.FAILED
                    || load.reason() == LoadException.Reason.TIMED_OUT));
    return unanswered ? runAlone(miss, run) : failedFuture(failure);
  }

  private CompletableFuture<@Nullable Object> keepPrivate(Miss miss, MethodRun run) {
    ValueWrapper found = cache.lookUp(miss);
    if (found != null) {
      return completedFuture(found.get());
    }
    return runAlone(miss, run)
        .exceptionallyCompose(
            failure ->
                failure.getCause() instanceof MethodRun.Failure && mayUseBackup(miss)
                    ? backup(miss).exceptionallyCompose(none -> run.result)
                    : failedFuture(failure));
  }

  private static CompletableFuture<@Nullable Object> runAlone(Miss miss, MethodRun run) {
    run.start();
    return run.result.thenCompose(value -> miss.fill(value).thenApply(stored -> value));
  }

  private boolean mayUseBackup(Miss miss) {
    return !miss.isChangedByTransaction() && !isDoomed(miss) && !isNested(miss);
  }

  /** An answer would only hide the cause of the rollback that is bound to follow. */
  private static boolean isDoomed(Miss miss) {
    return miss.transaction() != null && miss.transaction().isDoomed();
  }

  /** The engine answers a load that yields nothing with the backup. */
  private CompletableFuture<@Nullable Object> backup(Miss miss) {
    return load(miss, key -> declined()).orTimeout(BACKUP_WAIT_SECONDS, TimeUnit.SECONDS);
  }

  private CompletableFuture<@Nullable Object> load(
      Miss miss, Function<Object, CompletableFuture<@Nullable Object>> loader) {
    return cache
        .isReadable(miss.key())
        .thenCompose(
            readable -> readable ? cache.tiered.async().get(miss.key(), loader) : declined());
  }

  private static CompletableFuture<@Nullable Object> declined() {
    return failedFuture(new Declined());
  }

  /** Ends a load without a value. Those who waited for it run their own methods. */
  private static final class Declined extends RuntimeException {
    private static final long serialVersionUID = 1;

    Declined() {
      super("the caller has no result that others may use", null, false, false);
    }
  }
}
