package io.tieredcache.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.springframework.transaction.support.TransactionSynchronization.STATUS_COMMITTED;
import static org.springframework.transaction.support.TransactionSynchronization.STATUS_ROLLED_BACK;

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
 * What one transaction does to the caches, held back until it commits. Its lock is there because a
 * method's future may complete on another thread.
 */
abstract class Transaction {
  enum Outcome {
    OPEN,
    COMMITTED,
    ROLLED_BACK,
    IN_DOUBT
  }

  final Snapshots owner;
  final Fence fence;

  private final boolean seesOnlyCommittedData;
  private final Map<SpringCache, Deferred> deferred = new LinkedHashMap<>();
  private Outcome outcome = Outcome.OPEN;
  private volatile int suspensions;

  // Confined to the transaction's callbacks, which come one after another.
  private boolean committing;
  private @Nullable RuntimeException failure;

  Transaction(Snapshots owner, Fence fence, @Nullable Integer isolation, boolean readOnly) {
    boolean dirty = Objects.equals(isolation, TransactionDefinition.ISOLATION_READ_UNCOMMITTED);
    this.owner = owner;
    this.fence = dirty ? Fence.NONE : fence;
    this.seesOnlyCommittedData = !this.fence.isNone() && readOnly;
  }

  boolean seesOnlyCommittedData() {
    return seesOnlyCommittedData;
  }

  boolean isDoomed() {
    return false;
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

  final synchronized void noteSuspension() {
    suspensions++;
  }

  final synchronized void distrustValues() {
    deferred.values().forEach(Deferred::distrustValues);
  }

  final void noteCommitting() {
    committing = true;
  }

  /** A commit that threw is reported as a rollback, even if only its reply was lost. */
  final Outcome outcomeOf(int status) {
    if (status == STATUS_COMMITTED) {
      return Outcome.COMMITTED;
    }
    return status == STATUS_ROLLED_BACK && !committing ? Outcome.ROLLED_BACK : Outcome.IN_DOUBT;
  }

  /** Ends the transaction, and has the executor apply what it held back, if anything. */
  final CompletableFuture<Void> finish(Outcome end, Executor executor) {
    List<Deferred> all;
    synchronized (this) {
      outcome = outcome == Outcome.OPEN ? end : outcome;
      all = List.copyOf(deferred.values());
      deferred.clear();
    }
    return all.isEmpty()
        ? completedFuture(null)
        : CompletableFuture.runAsync(() -> all.forEach(held -> apply(held, end)), executor);
  }

  private void apply(Deferred held, Outcome end) {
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

  final void throwFailure() {
    RuntimeException thrown = failure;
    failure = null;
    if (thrown != null) {
      throw thrown;
    }
  }
}
