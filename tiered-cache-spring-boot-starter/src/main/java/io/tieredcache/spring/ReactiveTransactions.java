package io.tieredcache.spring;

import com.google.common.base.Strings;
import com.google.common.collect.MapMaker;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.spi.CacheAccess;
import java.util.Collections;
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
  private final TieredCacheManager manager;

  // Weak, because a subscriber can be abandoned.
  private final Map<TransactionExecution, Long> fences = new MapMaker().weakKeys().makeMap();
  private final Set<Transaction> watchers =
      Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());

  ReactiveTransactions(TieredCacheManager manager) {
    this.manager = manager;
  }

  /** Returns the fence of the oldest open transaction of that name. */
  long fenceOf(@Nullable String name) {
    return fences.entrySet().stream()
        .filter(open -> open.getKey().getTransactionName().equals(Strings.nullToEmpty(name)))
        .mapToLong(Map.Entry::getValue)
        .min()
        .orElse(Snapshots.UNKNOWN);
  }

  void watchSavepoints(Transaction transaction) {
    watchers.add(transaction);
  }

  @Override
  public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
    if (failure == null) {
      fences.put(execution, CacheAccess.fence(manager));
    }
  }

  @Override
  public void afterCommit(TransactionExecution execution, @Nullable Throwable failure) {
    fences.remove(execution);
  }

  @Override
  public void afterRollback(TransactionExecution execution, @Nullable Throwable failure) {
    fences.remove(execution);
    if (execution.isNested()) {
      watchers.forEach(Transaction::distrustValues);
    }
  }
}
