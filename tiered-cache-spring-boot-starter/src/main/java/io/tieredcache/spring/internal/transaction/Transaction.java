package io.tieredcache.spring.internal.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.springframework.transaction.support.TransactionSynchronization.STATUS_COMMITTED;
import static org.springframework.transaction.support.TransactionSynchronization.STATUS_ROLLED_BACK;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.adapter.Fence;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.transaction.TransactionDefinition;

/**
 * What one transaction does to the caches, held back until it commits. It needs a lock because a
 * method's future may complete on another thread.
 */
public class Transaction {
  enum Outcome {
    OPEN,
    COMMITTED,
    ROLLED_BACK,
    IN_DOUBT
  }

  final Fence fence;
  private final boolean readOnly;

  private final Map<CacheStore, PendingChanges> pending = new LinkedHashMap<>();
  private Outcome outcome = Outcome.OPEN;
  private volatile int suspensions;

  // Only the transaction's callbacks use these, and they come one after another.
  private boolean committing;
  private @Nullable RuntimeException failure;

  Transaction(Fence fence, @Nullable Integer isolation, boolean readOnly) {
    boolean dirty = Objects.equals(isolation, TransactionDefinition.ISOLATION_READ_UNCOMMITTED);
    this.fence = dirty ? Fence.NONE : fence;
    this.readOnly = readOnly;
  }

  public final boolean seesOnlyCommittedData() {
    return readOnly && !fence.isNone();
  }

  public boolean isRollbackOnly() {
    return false;
  }

  /** Counts the times that work went on outside this transaction, to commit by itself. */
  final int suspensions() {
    return suspensions;
  }

  public final synchronized boolean hasChanged(CacheStore store, Object key) {
    PendingChanges changes = pending.get(store);
    return changes != null && changes.hasChanged(key);
  }

  /** Returns what this transaction has put or filled. */
  public final synchronized @Nullable ValueWrapper read(CacheStore store, Object key) {
    PendingChanges changes = pending.get(store);
    return changes == null ? null : changes.read(key);
  }

  /** Notes a change for after the commit. Returns false if the transaction is over. */
  @CanIgnoreReturnValue
  public final boolean defer(CacheStore store, Change change) {
    return ifOpen(store, changes -> changes.add(change));
  }

  /** Like {@link #defer}, but throws if the change is a put whose value cannot be stored. */
  public final boolean deferOrRefuse(CacheStore store, Change change) {
    return ifOpen(store, changes -> changes.addOrRefuse(change));
  }

  /**
   * Returns false if the fill may be made now. Otherwise it waits for the commit, or is dropped.
   */
  public final synchronized boolean deferFill(
      CacheStore store, Object key, @Nullable Object value, boolean replace) {
    if (seesOnlyCommittedData()) {
      return hasChanged(store, key);
    }
    return ifOpen(store, changes -> changes.fill(key, value, replace))
        || outcome != Outcome.COMMITTED;
  }

  private synchronized boolean ifOpen(CacheStore store, Consumer<PendingChanges> action) {
    if (outcome == Outcome.OPEN) {
      action.accept(pending.computeIfAbsent(store, first -> new PendingChanges(store, fence)));
    }
    return outcome == Outcome.OPEN;
  }

  final synchronized void noteSuspension() {
    suspensions++;
  }

  final synchronized void dropValues() {
    pending.values().forEach(PendingChanges::dropValues);
  }

  final void noteCommitting() {
    committing = true;
  }

  /** Spring reports a commit that threw as a rollback, even if only its reply was lost. */
  final Outcome outcomeOf(int status) {
    if (status == STATUS_COMMITTED) {
      return Outcome.COMMITTED;
    }
    return status == STATUS_ROLLED_BACK && !committing ? Outcome.ROLLED_BACK : Outcome.IN_DOUBT;
  }

  /** Ends the transaction, and has the executor apply what it held back, if anything. */
  final CompletableFuture<Void> finish(Outcome end, Executor executor) {
    List<PendingChanges> all;
    synchronized (this) {
      outcome = outcome == Outcome.OPEN ? end : outcome;
      all = List.copyOf(pending.values());
      pending.clear();
    }
    return all.isEmpty()
        ? completedFuture(null)
        : CompletableFuture.runAsync(() -> all.forEach(changes -> apply(changes, end)), executor);
  }

  private void apply(PendingChanges changes, Outcome end) {
    try (changes) {
      if (end == Outcome.IN_DOUBT) {
        changes.dropValues();
      }
      if (end != Outcome.ROLLED_BACK) {
        changes.apply();
      }
    } catch (RuntimeException e) {
      failure = failure == null ? e : failure;
    }
  }

  /** Throws the first failure of {@link #finish}, once. */
  final void throwFailure() {
    RuntimeException thrown = failure;
    failure = null;
    if (thrown != null) {
      throw thrown;
    }
  }
}
