package io.tieredcache.spring.internal.transaction;

import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.TransactionAccess.Outcome;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** A reactive transaction, which is bound to its subscribers' context. */
public final class ReactiveTransaction extends Transaction
    implements TransactionSynchronization, Ordered {
  private final ReactiveFences owner;
  private final TransactionSynchronizationManager callbacks;

  private ReactiveTransaction(
      ReactiveFences owner, TransactionSynchronizationManager callbacks, Fence fence) {
    super(
        owner.manager,
        fence,
        callbacks.getCurrentTransactionIsolationLevel(),
        callbacks.isCurrentTransactionReadOnly());
    this.owner = owner;
    this.callbacks = callbacks;
  }

  /** Returns the subscriber's transaction, if it has one that still takes callbacks. */
  public static @Nullable Transaction of(ContextView subscriber, ReactiveFences owner) {
    if (!subscriber.hasKey(TransactionContext.class)) {
      return null;
    }
    TransactionContext context = subscriber.get(TransactionContext.class);
    var callbacks = new TransactionSynchronizationManager(context);
    synchronized (context) {
      if (!callbacks.isActualTransactionActive() || !callbacks.isSynchronizationActive()) {
        return null;
      }
      for (TransactionSynchronization each : callbacks.getSynchronizations()) {
        if (each instanceof ReactiveTransaction known && known.owner == owner) {
          return known;
        }
      }
      // With a second resource, another manager's uncommitted rows may be within reach.
      Fence fence =
          context.getResources().size() > 1
              ? Fence.NONE
              : owner.fenceOf(callbacks.getCurrentTransactionName());
      ReactiveTransaction first = new ReactiveTransaction(owner, callbacks, fence);
      callbacks.registerSynchronization(first);
      owner.watchSavepoints(first);
      return first;
    }
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public Mono<Void> suspend() {
    return Mono.fromRunnable(this::noteSuspension);
  }

  @Override
  public Mono<Void> beforeCommit(boolean readOnly) {
    noteCommitting();
    if (access.fence().isNone()) {
      access.dropValues(); // Its manager's savepoints may have gone unseen too.
    }
    // A failure is signalled by the last callback, because Spring skips those after it.
    callbacks.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public Mono<Void> afterCommit() {
            return Mono.fromRunnable(ReactiveTransaction.this::throwFailure);
          }
        });
    return Mono.empty();
  }

  @Override
  public Mono<Void> beforeCompletion() {
    return after(lockIfCommitting(), locked -> {});
  }

  @Override
  public Mono<Void> afterCommit() {
    return finishOnWorker(Outcome.COMMITTED);
  }

  @Override
  public Mono<Void> afterCompletion(int status) {
    return finishOnWorker(outcomeOf(status)).then(Mono.fromRunnable(this::throwFailure));
  }

  private Mono<Void> finishOnWorker(Outcome end) {
    return after(access.finish(end), this::report);
  }

  /** The subscriber goes on from the step, so that must not run on a thread of the engine. */
  private <T extends @Nullable Object> Mono<Void> after(
      CompletableFuture<T> work, Consumer<T> step) {
    return Mono.fromFuture(
        work.isDone() ? work.thenAccept(step) : work.thenAcceptAsync(step, owner.worker.get()),
        /* suppressCancel= */ true);
  }
}
