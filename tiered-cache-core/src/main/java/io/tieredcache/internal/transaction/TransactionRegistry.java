package io.tieredcache.internal.transaction;

import io.tieredcache.CacheTransaction;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.adapter.TransactionAccess;
import io.tieredcache.internal.cache.Node;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Knows which of one manager's transactions a thread is in. */
public final class TransactionRegistry {
  /** Counts the transactions that hold changes back. While it is zero, a hit looks for none. */
  public final AtomicInteger writers = new AtomicInteger();

  final Node node;

  @SuppressWarnings("ThreadLocalUsage") // Each manager has its own transactions.
  private final ThreadLocal<@Nullable Transaction> begun = new ThreadLocal<>();

  private final List<Supplier<@Nullable TransactionAccess>> frameworks =
      new CopyOnWriteArrayList<>();

  /** Spares every call the search, in an application that has no transactions. */
  private volatile boolean inUse;

  public TransactionRegistry(Node node) {
    this.node = node;
  }

  /** Returns a transaction that belongs to no thread. */
  public Transaction create(Fence fence) {
    return new Transaction(this, fence);
  }

  /** See {@link ManagerAccess#followTransactions}. */
  public Runnable follow(Supplier<@Nullable TransactionAccess> framework) {
    frameworks.add(framework);
    inUse = true;
    return () -> frameworks.remove(framework);
  }

  public CacheTransaction begin() {
    Transaction open = current();
    if (open != null && open.isOpen()) {
      throw new IllegalStateException(
          open == begun.get()
              ? "This thread has a cache transaction already, and they do not nest"
              : "This thread is in one of Spring's transactions, which the caches follow already");
    }

    inUse = true;
    Transaction transaction = create(node.recentChanges().fence());
    begun.set(transaction);
    return new ThreadTransaction(transaction, begun::remove);
  }

  /** Returns the transaction that this thread has begun with {@link #begin}. */
  public @Nullable Transaction begunHere() {
    return begun.get();
  }

  /**
   * Returns this thread's transaction. If it has two, the framework's is the inner one, unless that
   * has ended and only runs its callbacks.
   */
  public @Nullable Transaction current() {
    if (!inUse) {
      return null;
    }
    Transaction own = begun.get();
    for (var framework : frameworks) {
      if (framework.get() instanceof Transaction found && (own == null || found.isOpen())) {
        return found;
      }
    }
    return own;
  }
}
