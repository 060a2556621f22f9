package io.tieredcache.spring;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
import java.util.LinkedHashSet;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.SimpleCacheErrorHandler;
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
final class Snapshots implements TransactionExecutionListener, SmartInitializingSingleton {

  final ReactiveTransactions reactive;
  final Workers workers;

  private final TieredCacheManager manager;
  private final BeanFactory beans;

  @SuppressWarnings("ThreadLocalUsage") // Each manager has its own fences.
  private final ThreadLocal<@Nullable Fence> requestFence = new ThreadLocal<>();

  private final ThreadLocal<Boolean> beginsInsideAnother = ThreadLocal.withInitial(() -> false);

  Snapshots(TieredCacheManager manager, Workers workers, BeanFactory beans) {
    this.manager = manager;
    this.beans = beans;
    this.workers = workers;
    this.reactive = new ReactiveTransactions(this, manager);
  }

  @Override
  public void afterSingletonsInstantiated() {
    for (var transactions : beans.getBeanProvider(TransactionManager.class)) {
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
    boolean inside = false;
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
    return request != null ? request : ManagerAccess.of(manager).fence();
  }

  /** Returns this thread's transaction, if it has one that still takes callbacks. */
  @Nullable Transaction transaction() {
    if (!TransactionSynchronizationManager.isActualTransactionActive()
        || !TransactionSynchronizationManager.isSynchronizationActive()) {
      return null;
    }
    for (var synchronization : TransactionSynchronizationManager.getSynchronizations()) {
      if (synchronization instanceof Transaction known && known.owner == this) {
        return known;
      }
    }
    ThreadTransaction unseen = new ThreadTransaction(this, null, Fence.NONE);
    TransactionSynchronizationManager.registerSynchronization(unseen);
    return unseen;
  }

  /** Marks the start of a method that changes a cache. */
  Start start() {
    return new Start(this, Scope.of(transaction()), fence());
  }

  /**
   * Call it before a method runs whose result may be cached.
   *
   * @param subscribers the transaction of the result's subscriber, which comes before the thread's
   */
  Snapshot current(@Nullable Transaction subscribers) {
    Transaction transaction = subscribers != null ? subscribers : transaction();
    if (transaction != null) {
      return new Snapshot(transaction.fence, true, transaction);
    }
    // In a completion callback, the finished transaction's persistence context is still bound.
    boolean completing = TransactionSynchronizationManager.isActualTransactionActive();
    boolean inRequest = requestFence.get() != null;
    Fence fence = completing || (!inRequest && scopeKeepsSession()) ? Fence.NONE : fence();
    return new Snapshot(fence, inRequest, null);
  }

  /** A scope such as {@code SUPPORTS} begins unannounced, and keeps its persistence context. */
  private static boolean scopeKeepsSession() {
    return TransactionSynchronizationManager.isSynchronizationActive()
        && !TransactionSynchronizationManager.getResourceMap().keySet().stream()
            .allMatch(DataSource.class::isInstance);
  }

  CacheErrorHandler errorHandler() {
    CacheAspectSupport aspect = beans.getBeanProvider(CacheAspectSupport.class).getIfUnique();
    return aspect != null ? aspect.getErrorHandler() : new SimpleCacheErrorHandler();
  }
}
