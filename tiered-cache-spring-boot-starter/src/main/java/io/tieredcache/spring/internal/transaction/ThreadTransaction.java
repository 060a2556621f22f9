package io.tieredcache.spring.internal.transaction;

import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.TransactionAccess.Outcome;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A transaction that is bound to a thread. */
final class ThreadTransaction extends Transaction implements TransactionSynchronization {
  final TransactionFences owner;

  /** Null if the transaction began unseen, as one of a manager that is not a bean does. */
  private final @Nullable TransactionExecution execution;

  ThreadTransaction(
      TransactionFences owner, @Nullable TransactionExecution execution, Fence fence) {
    super(
        owner.manager,
        fence,
        TransactionSynchronizationManager.getCurrentTransactionIsolationLevel(),
        execution != null && execution.isReadOnly());
    this.owner = owner;
    this.execution = execution;
  }

  @Override
  public boolean isRollbackOnly() {
    return execution != null && !execution.isCompleted() && execution.isRollbackOnly();
  }

  /** Runs first, so that other callbacks find the caches up to date and cannot prevent it. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public void suspend() {
    noteSuspension();
  }

  @Override
  public void savepointRollback(Object savepoint) {
    access.dropValues();
  }

  @Override
  public void beforeCommit(boolean readOnly) {
    noteCommitting();
    // A failure is thrown by the last callback, because Spring skips those after it.
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void afterCommit() {
            throwFailure();
          }
        });
  }

  /** This comes after all callbacks that may still change keys, and just before the commit. */
  @Override
  public void beforeCompletion() {
    lockIfCommitting().join();
  }

  /** In a transaction that Spring did not begin, this comes before the real commit. */
  @Override
  public void afterCommit() {
    if (execution != null) {
      report(access.finish(Outcome.COMMITTED).join());
    }
  }

  @Override
  public void afterCompletion(int status) {
    report(access.finish(outcomeOf(status)).join());
    throwFailure();
  }
}
