package io.tieredcache.spring;

import io.tieredcache.adapter.Fence;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** A reactive transaction, which is bound to its subscribers' context. */
final class ContextTransaction extends Transaction implements TransactionSynchronization, Ordered {
  private final TransactionSynchronizationManager callbacks;

  private ContextTransaction(
      Snapshots owner, TransactionSynchronizationManager callbacks, Fence fence) {
    super(
        owner,
        fence,
        callbacks.getCurrentTransactionIsolationLevel(),
        callbacks.isCurrentTransactionReadOnly());
    this.callbacks = callbacks;
  }

  /** Returns the subscriber's transaction, if it has one that still takes callbacks. */
  static @Nullable Transaction of(ContextView subscriber, Snapshots owner) {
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
        if (each instanceof ContextTransaction known && known.owner == owner) {
          return known;
        }
      }
      // With a second resource, another manager's uncommitted rows may be within reach.
      Fence fence =
          context.getResources().size() > 1
              ? Fence.NONE
              : owner.reactive.fenceOf(callbacks.getCurrentTransactionName());
      ContextTransaction first = new ContextTransaction(owner, callbacks, fence);
      callbacks.registerSynchronization(first);
      owner.reactive.watchSavepoints(first);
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
    if (fence.isNone()) {
      distrustValues(); // Its manager's savepoints may have gone unseen too.
    }
    // Last, because an error skips the callbacks after it.
    callbacks.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public Mono<Void> afterCommit() {
            return Mono.fromRunnable(ContextTransaction.this::throwFailure);
          }
        });
    return Mono.empty();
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
    return Mono.fromFuture(finish(end, owner.workers.forOneTask()), /* suppressCancel= */ true);
  }
}
