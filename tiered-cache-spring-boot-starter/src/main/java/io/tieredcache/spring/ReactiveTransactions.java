package io.tieredcache.spring;

import com.google.common.base.Strings;
import com.google.common.collect.MapMaker;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Hears reactive transactions begin and roll back to savepoints. Spring does not say in which
 * context, so each is taken to concern all that it might.
 */
final class ReactiveTransactions implements TransactionExecutionListener {
  private final Snapshots owner;
  private final TieredCacheManager manager;

  // Weak, because a subscriber can be abandoned.
  private final Map<TransactionExecution, Open> open = new MapMaker().weakKeys().makeMap();
  private final Set<Transaction> watchers =
      Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());

  ReactiveTransactions(Snapshots owner, TieredCacheManager manager) {
    this.owner = owner;
    this.manager = manager;
  }

  /** Returns the fence of the oldest open transaction of that name. */
  Fence fenceOf(@Nullable String name) {
    return open.entrySet().stream()
        .filter(each -> each.getKey().getTransactionName().equals(Strings.nullToEmpty(name)))
        .map(each -> each.getValue().fence)
        .min(Fence::compareTo)
        .orElse(Fence.NONE);
  }

  /** A subscriber that is out of sight may be in any open transaction. */
  boolean isAnyOpen() {
    return !open.isEmpty();
  }

  /** What is deferred to one of these scopes becomes an eviction once that transaction ends. */
  List<Scope> openScopes() {
    return open.values().stream().map(Scope::of).toList();
  }

  void watchSavepoints(Transaction transaction) {
    watchers.add(transaction);
  }

  @Override
  public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
    if (failure == null) {
      open.put(execution, new Open(owner, ManagerAccess.of(manager).fence()));
    }
  }

  @Override
  public void afterCommit(TransactionExecution execution, @Nullable Throwable failure) {
    end(execution);
  }

  @Override
  public void afterRollback(TransactionExecution execution, @Nullable Throwable failure) {
    end(execution);
    if (execution.isNested()) {
      watchers.forEach(Transaction::distrustValues);
    }
  }

  private void end(TransactionExecution execution) {
    Open ended = open.remove(execution);
    if (ended != null) {
      var unused =
          ended.finish(
              Transaction.Outcome.IN_DOUBT, task -> owner.workers.forOneTask().execute(task));
    }
  }

  /** A transaction of which only the beginning and the end are known. */
  private static final class Open extends Transaction {
    Open(Snapshots owner, Fence fence) {
      super(owner, fence, null, false);
    }
  }
}
