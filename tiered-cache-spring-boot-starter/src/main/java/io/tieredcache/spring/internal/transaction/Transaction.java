package io.tieredcache.spring.internal.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.springframework.transaction.support.TransactionSynchronization.STATUS_COMMITTED;
import static org.springframework.transaction.support.TransactionSynchronization.STATUS_ROLLED_BACK;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.adapter.TransactionAccess;
import io.tieredcache.adapter.TransactionAccess.Failure;
import io.tieredcache.adapter.TransactionAccess.Outcome;
import io.tieredcache.adapter.TransactionAccess.Part;
import io.tieredcache.adapter.TransactionAccess.PutOption;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;

/** One of the core's transactions, with what only Spring knows of it. */
public class Transaction {
  public final TransactionAccess access;
  private final boolean readOnly;
  private final AtomicInteger suspensions = new AtomicInteger();

  /** The caches whose failures go to Spring's error handler. Those of the builder are thrown. */
  private final Map<String, CacheStore> stores = new ConcurrentHashMap<>();

  // Only the transaction's callbacks use these, and they come one after another.
  private boolean committing;
  private @Nullable RuntimeException failure;

  Transaction(TransactionAccess access, boolean readOnly) {
    this.access = access;
    this.readOnly = readOnly;
  }

  Transaction(ManagerAccess manager, Fence fence, @Nullable Integer isolation, boolean readOnly) {
    this(manager.newTransaction(readsUncommitted(isolation) ? Fence.NONE : fence), readOnly);
  }

  private static boolean readsUncommitted(@Nullable Integer isolation) {
    return Objects.equals(isolation, TransactionDefinition.ISOLATION_READ_UNCOMMITTED);
  }

  public final boolean seesOnlyCommittedData() {
    return readOnly && !access.fence().isNone();
  }

  public boolean isRollbackOnly() {
    return false;
  }

  /** Counts the times that work went on outside this transaction, to commit by itself. */
  final int suspensions() {
    return suspensions.get();
  }

  final void noteSuspension() {
    suspensions.incrementAndGet();
  }

  public final Part<Object, Object> partIn(CacheStore store) {
    return store.access.partOf(access);
  }

  /** Notes a change for the commit. Returns false if the transaction is over. */
  @CanIgnoreReturnValue
  public final boolean defer(CacheStore store, Change change, PutOption... options) {
    stores.put(store.tiered.name(), store);
    Part<Object, Object> part = partIn(store);
    Object key = change.key();
    return part.invalidate(key == null ? null : store.keys.spellingsOf(key))
        && (key == null
            || !change.isPut()
            || part.put(key, change.value(), change.tags(), Set.of(options)));
  }

  final void noteCommitting() {
    committing = true;
  }

  /** Spring makes the same call before a rollback, which needs no locks. */
  final CompletableFuture<Void> lockIfCommitting() {
    return committing ? access.lock() : completedFuture(null);
  }

  /** Spring reports a commit that threw as a rollback, even if only its reply was lost. */
  final Outcome outcomeOf(int status) {
    if (status == STATUS_COMMITTED) {
      return Outcome.COMMITTED;
    }
    return status == STATUS_ROLLED_BACK && !committing ? Outcome.ROLLED_BACK : Outcome.IN_DOUBT;
  }

  /** Tells the error handler of changes that failed, and keeps the first exception for later. */
  final void report(List<Failure> failures) {
    for (Failure failed : failures) {
      try {
        CacheStore store = stores.get(failed.cache());
        if (store == null) {
          throw failed.cause();
        }
        store.onFailureAfterCommit.accept(new Change(failed.key(), false, null), failed.cause());
      } catch (RuntimeException e) {
        failure = failure == null ? e : failure;
      }
    }
  }

  /** Throws what {@link #report} has kept, once. */
  final void throwFailure() {
    RuntimeException thrown = failure;
    failure = null;
    if (thrown != null) {
      throw thrown;
    }
  }
}
