package io.tieredcache.spring;

import io.tieredcache.adapter.Fence;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A transaction that is bound to a thread. */
final class ThreadTransaction extends Transaction implements TransactionSynchronization {
  private final @Nullable TransactionExecution execution;

  ThreadTransaction(Snapshots owner, @Nullable TransactionExecution execution, Fence fence) {
    super(
        owner,
        fence,
        TransactionSynchronizationManager.getCurrentTransactionIsolationLevel(),
        execution != null && execution.isReadOnly());
    this.execution = execution;
  }

  @Override
  boolean isDoomed() {
    return execution != null && !execution.isCompleted() && execution.isRollbackOnly();
  }

  /**
   * First, so that other callbacks find the caches up to date, and cannot keep this from running.
   */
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
    distrustValues();
  }

  @Override
  public void beforeCommit(boolean readOnly) {
    noteCommitting();
    // Last, because an exception skips the callbacks after it.
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void afterCommit() {
            throwFailure();
          }
        });
  }

  /** In a transaction that Spring did not begin, this comes before the real commit. */
  @Override
  public void afterCommit() {
    if (execution != null) {
      finish(Outcome.COMMITTED, Runnable::run).join();
    }
  }

  @Override
  public void afterCompletion(int status) {
    finish(outcomeOf(status), Runnable::run).join();
    throwFailure();
  }
}
