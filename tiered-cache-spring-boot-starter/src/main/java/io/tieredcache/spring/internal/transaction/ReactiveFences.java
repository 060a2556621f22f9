package io.tieredcache.spring.internal.transaction;

import com.google.common.base.Strings;
import com.google.common.collect.MapMaker;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.adapter.TransactionAccess.Outcome;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Listens to reactive transactions. Spring does not tell a listener which subscriber an event
 * belongs to, so each event is applied to every transaction that it might concern.
 */
public final class ReactiveFences implements TransactionExecutionListener {
  final Supplier<Executor> worker;

  final ManagerAccess manager;

  // Weak, because a subscriber can be abandoned.
  private final Map<TransactionExecution, Transaction> open = new MapMaker().weakKeys().makeMap();
  private final Set<Transaction> watchers =
      Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());

  /** The worker may block, and runs one task in the context of the thread that asked for it. */
  ReactiveFences(ManagerAccess manager, Supplier<Executor> worker) {

    this.worker = worker;
    this.manager = manager;
  }

  /** Returns the fence of the oldest open transaction of that name. */
  Fence fenceOf(@Nullable String name) {
    return open.entrySet().stream()
        .filter(each -> each.getKey().getTransactionName().equals(Strings.nullToEmpty(name)))
        .map(each -> each.getValue().access.fence())
        .min(Fence::compareTo)
        .orElse(Fence.NONE);
  }

  /** A subscriber that is out of sight may be in any open transaction. */
  public boolean isAnyOpen() {
    return !open.isEmpty();
  }

  /** What is deferred to one of these scopes becomes an eviction once that transaction ends. */
  public List<Scope> openScopes() {
    return open.values().stream().map(Scope::of).toList();
  }

  void watchSavepoints(Transaction transaction) {
    watchers.add(transaction);
  }

  @Override
  public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
    if (failure == null) {
      open.put(execution, new Transaction(manager, manager.fence(), null, false));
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
      watchers.forEach(watcher -> watcher.access.dropValues());
    }
  }

  private void end(TransactionExecution execution) {
    Transaction ended = open.remove(execution);
    if (ended != null) {
      var unused =
          ended
              .access
              .finish(Outcome.IN_DOUBT)
              .thenAccept(
                  failures -> {
                    if (!failures.isEmpty()) {
                      worker.get().execute(() -> ended.report(failures));
                    }
                  });
    }
  }
}
