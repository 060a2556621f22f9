package io.tieredcache.spring;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.base.Throwables;
import io.tieredcache.LoadException;
import io.tieredcache.spring.RunningMethods.Frame;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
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
  private final RunningMethods running;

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
        key ->
            CompletableFuture.runAsync(() -> led.set(run.start()), forMethod)
                .thenCompose(
                    started ->
                        led.get()
                            ? run.result.thenCompose(value -> confirm(miss, value))
                            : declined());
    CompletableFuture<@Nullable Object> answer = load(miss, loader);
    call.limitWait(
        answer, () -> answer.completeExceptionally(new CompletionException(new Declined())));
    return answer
        .handleAsync(
            (value, failure) -> {
              Throwable cause = failure == null ? null : failure.getCause();
              return led.get() ? asLeader(call, value, cause) : asFollower(call, value, cause);
            },
            forOutcome)
        .thenCompose(outcome -> outcome);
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

  /** The engine's answer counts only if the method has failed, or has outlasted its deadline. */
  private static CompletableFuture<@Nullable Object> asLeader(
      Frame call, @Nullable Object backup, @Nullable Throwable failure) {
    CompletableFuture<@Nullable Object> own = call.run.result;
    boolean returned = own.isDone() && !own.isCompletedExceptionally();
    return returned || failure != null || isDoomed(call.miss) || !call.miss.accepts(backup)
        ? own
        : completedFuture(backup);
  }

  private static CompletableFuture<@Nullable Object> asFollower(
      Frame call, @Nullable Object answer, @Nullable Throwable failure) {
    if (failure == null) {
      return call.miss.accepts(answer) ? completedFuture(answer) : runAlone(call);
    }
    if (failure.getCause() instanceof MethodRun.Failure shared) {
      return failedFuture(shared);
    }
    boolean unanswered =
        failure instanceof Declined
            || (failure instanceof LoadException load
                && (load.reason() == LoadException.Reason.FAILED
                    || load.reason() == LoadException.Reason.TIMED_OUT));
    return unanswered ? runAlone(call) : failedFuture(failure);
  }

  private CompletableFuture<@Nullable Object> keepPrivate(Frame call) {
    Miss miss = call.miss;
    ValueWrapper found = cache.lookUp(miss);
    if (found != null) {
      return completedFuture(found.get());
    }
    return runAlone(call)
        .exceptionallyCompose(
            failure ->
                failure.getCause() instanceof MethodRun.Failure && mayUseBackup(call)
                    ? backup(miss).exceptionallyCompose(none -> call.run.result)
                    : failedFuture(failure));
  }

  private static CompletableFuture<@Nullable Object> runAlone(Frame call) {
    call.run.start();
    return call.run.result.thenCompose(value -> call.miss.fill(value).thenApply(stored -> value));
  }

  private static CompletableFuture<@Nullable Object> runUncached(
      Callable<? extends CompletableFuture<?>> method) {
    MethodRun run = new MethodRun(method);
    run.start();
    return run.result.copy();
  }

  private static boolean mayUseBackup(Frame call) {
    return !call.miss.isChangedByTransaction() && !isDoomed(call.miss) && !call.isInsideOwnKey();
  }

  /** An answer would only hide the cause of the rollback that is bound to follow. */
  private static boolean isDoomed(Miss miss) {
    Transaction transaction = miss.transaction();
    return transaction != null && transaction.isDoomed();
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
