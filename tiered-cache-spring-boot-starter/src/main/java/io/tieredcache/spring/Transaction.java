package io.tieredcache.spring;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * What one transaction does to the caches, held back until it commits. Its lock is there because a
 * method's future may complete on another thread.
 */
final class Transaction implements TransactionSynchronization {
  private enum Outcome {
    OPEN,
    COMMITTED,
    ROLLED_BACK,
    IN_DOUBT
  }

  final Snapshots owner;
  final long fence;

  private final @Nullable TransactionExecution execution;
  private final boolean seesOnlyCommittedData;
  private final Map<SpringCache, Deferred> deferred = new LinkedHashMap<>();
  private Outcome outcome = Outcome.OPEN;
  private volatile int suspensions;

  // Confined to the transaction's thread.
  private boolean committing;
  private @Nullable RuntimeException failure;

  Transaction(Snapshots owner, @Nullable TransactionExecution execution, long fence) {
    Integer isolation = TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
    boolean dirty = Objects.equals(isolation, TransactionDefinition.ISOLATION_READ_UNCOMMITTED);
    this.owner = owner;
    this.execution = execution;
    this.fence = dirty ? Snapshots.UNKNOWN : fence;
    this.seesOnlyCommittedData =
        this.fence != Snapshots.UNKNOWN && execution != null && execution.isReadOnly();
  }

  boolean seesOnlyCommittedData() {
    return seesOnlyCommittedData;
  }

  boolean isDoomed() {
    return execution != null && !execution.isCompleted() && execution.isRollbackOnly();
  }

  /** Counts the times that work went on outside this transaction, to commit by itself. */
  int suspensions() {
    return suspensions;
  }

  synchronized boolean hasChanged(SpringCache cache, Object key) {
    Deferred held = deferred.get(cache);
    return held != null && held.hasChanged(key);
  }

  /** Returns what this transaction has put or filled. */
  synchronized @Nullable ValueWrapper read(Miss miss) {
    Deferred held = deferred.get(miss.cache());
    return held == null ? null : held.read(miss);
  }

  /** Notes a change for after the commit. Returns false if the transaction is over. */
  synchronized boolean defer(SpringCache cache, Consumer<Deferred> change) {
    if (outcome == Outcome.OPEN) {
      change.accept(deferred.computeIfAbsent(cache, first -> new Deferred(cache, fence)));
    }
    return outcome == Outcome.OPEN;
  }

  /** Returns whether a fill must wait for the commit, or be dropped for want of one. */
  synchronized boolean holdsBack(Miss miss, @Nullable Object value) {
    if (seesOnlyCommittedData) {
      return hasChanged(miss.cache(), miss.key());
    }
    return defer(miss.cache(), held -> held.fill(miss, value)) || outcome != Outcome.COMMITTED;
  }

  /**
   * First, so that other callbacks find the caches up to date, and cannot keep this from running.
   */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public synchronized void suspend() {
    suspensions++;
  }

  @Override
  public synchronized void savepointRollback(Object savepoint) {
    deferred.values().forEach(Deferred::distrustValues);
  }

  @Override
  public void beforeCommit(boolean readOnly) {
    committing = true;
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
      finish(Outcome.COMMITTED);
    }
  }

  /** A commit that threw is reported as a rollback, even if only its reply was lost. */
  @Override
  public void afterCompletion(int status) {
    finish(
        status == STATUS_COMMITTED
            ? Outcome.COMMITTED
            : status == STATUS_ROLLED_BACK && !committing ? Outcome.ROLLED_BACK : Outcome.IN_DOUBT);
    throwFailure();
  }

  private void finish(Outcome end) {
    List<Deferred> all;
    synchronized (this) {
      outcome = outcome == Outcome.OPEN ? end : outcome;
      all = List.copyOf(deferred.values());
      deferred.clear();
    }
    for (Deferred held : all) {
      try (held) {
        if (end == Outcome.IN_DOUBT) {
          held.distrustValues();
        }
        if (end != Outcome.ROLLED_BACK) {
          held.apply(owner::errorHandler);
        }
      } catch (RuntimeException e) {
        failure = failure == null ? e : failure;
      }
    }
  }

  private void throwFailure() {
    RuntimeException thrown = failure;
    failure = null;
    if (thrown != null) {
      throw thrown;
    }
  }
}
