package io.tieredcache.spring.internal.transaction;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.adapter.TransactionAccess;
import java.util.LinkedHashSet;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Knows how old the data can be that a thread reads. A database snapshot or a persistence context
 * may serve rows from before the miss, so a fill is fenced from where those began.
 */
public final class TransactionFences
    implements TransactionExecutionListener, SmartInitializingSingleton, AutoCloseable {
  public final ReactiveFences reactive;

  final ManagerAccess manager;
  private final Runnable stopFollowing;
  private final Iterable<TransactionManager> transactionManagers;

  @SuppressWarnings("ThreadLocalUsage") // Each manager has its own fences.
  private final ThreadLocal<@Nullable Fence> requestFence = new ThreadLocal<>();

  /** What the application has begun on this thread with {@code beginTransaction}. */
  @SuppressWarnings("ThreadLocalUsage") // Each manager has its own transactions.
  private final ThreadLocal<@Nullable Transaction> begun = new ThreadLocal<>();

  private final ThreadLocal<Boolean> beginsInsideAnother = ThreadLocal.withInitial(() -> false);

  public TransactionFences(
      ManagerAccess manager,
      Iterable<TransactionManager> transactionManagers,
      Supplier<Executor> worker) {
    this.manager = manager;

    this.reactive = new ReactiveFences(manager, worker);
    this.transactionManagers = transactionManagers;
    this.stopFollowing =
        manager.followTransactions(
            () -> {
              Transaction springs = springsTransaction();
              return springs == null ? null : springs.access;
            });
  }

  @Override
  public void close() {
    stopFollowing.run();
  }

  @Override
  public void afterSingletonsInstantiated() {
    for (var transactions : transactionManagers) {
      if (transactions instanceof ConfigurableTransactionManager configurable) {
        // A new collection, since other threads may be running transactions already.
        var listeners = new LinkedHashSet<>(configurable.getTransactionExecutionListeners());
        listeners.add(transactions instanceof PlatformTransactionManager ? this : reactive);
        configurable.setTransactionExecutionListeners(listeners);
      }
    }
  }

  /** A manager suspends only its own transaction. Another's uncommitted rows stay within reach. */
  @Override
  public void beforeBegin(TransactionExecution execution) {
    Transaction outer = begunTransaction();
    if (outer != null) {
      outer.noteSuspension();
    }
    boolean inside = outer != null;
    for (Object resource : TransactionSynchronizationManager.getResourceMap().values()) {
      inside |=
          resource instanceof ResourceHolderSupport holder
              && holder.isSynchronizedWithTransaction();
    }
    beginsInsideAnother.set(inside);
  }

  @Override
  public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
    // Boot also gives this listener to reactive managers, whose transactions belong to no thread.
    if (failure == null
        && execution instanceof TransactionStatus
        && execution.isNewTransaction()
        && TransactionSynchronizationManager.isSynchronizationActive()) {
      TransactionSynchronizationManager.registerSynchronization(
          new ThreadTransaction(this, execution, beginsInsideAnother.get() ? Fence.NONE : fence()));
    }
  }

  /** Enters a request, or with null leaves it. Returns what to restore afterwards. */
  @CanIgnoreReturnValue
  @Nullable Fence swapRequestFence(@Nullable Fence fence) {
    Fence outer = requestFence.get();
    requestFence.set(fence);
    return outer;
  }

  Fence fence() {
    Fence request = requestFence.get();
    return request != null ? request : manager.fence();
  }

  /** Returns this thread's transaction, if it has one that still takes callbacks. */
  public @Nullable Transaction transaction() {
    Transaction springs = springsTransaction();
    return springs != null ? springs : begunTransaction();
  }

  private @Nullable Transaction begunTransaction() {
    TransactionAccess access = manager.begunTransaction();
    Transaction known = begun.get();
    if (access != (known == null ? null : known.access)) {
      known = access == null ? null : new Transaction(access, false);
      begun.set(known);
    }
    return known;
  }

  private @Nullable Transaction springsTransaction() {
    if (!TransactionSynchronizationManager.isActualTransactionActive()
        || !TransactionSynchronizationManager.isSynchronizationActive()) {
      return null;
    }
    for (var synchronization : TransactionSynchronizationManager.getSynchronizations()) {
      if (synchronization instanceof ThreadTransaction known && known.owner == this) {
        return known;
      }
    }
    ThreadTransaction unseen = new ThreadTransaction(this, null, Fence.NONE);
    TransactionSynchronizationManager.registerSynchronization(unseen);
    return unseen;
  }

  /**
   * Call it before a method runs whose result may be cached.
   *
   * @param ofSubscriber the transaction of the result's subscriber, which comes before the thread's
   */
  public Snapshot snapshot(@Nullable Transaction ofSubscriber) {
    Transaction transaction = ofSubscriber != null ? ofSubscriber : transaction();
    if (transaction != null) {
      return new Snapshot(transaction.access.fence(), true, Scope.of(transaction));
    }
    // In a completion callback, the finished transaction's persistence context is still bound.
    boolean completing = TransactionSynchronizationManager.isActualTransactionActive();
    boolean inRequest = requestFence.get() != null;
    Fence fence = completing || (!inRequest && scopeKeepsSession()) ? Fence.NONE : fence();
    return new Snapshot(fence, inRequest, Scope.of(null));
  }

  /** A scope such as {@code SUPPORTS} begins unannounced, and keeps its persistence context. */
  private static boolean scopeKeepsSession() {
    return TransactionSynchronizationManager.isSynchronizationActive()
        && !TransactionSynchronizationManager.getResourceMap().keySet().stream()
            .allMatch(DataSource.class::isInstance);
  }
}
