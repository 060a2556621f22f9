package io.tieredcache.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.tieredcache.CacheTransaction;
import io.tieredcache.StoreException;
import io.tieredcache.adapter.TransactionAccess.Failure;
import io.tieredcache.adapter.TransactionAccess.Outcome;
import io.tieredcache.internal.runtime.Text;
import java.util.List;

/** A transaction that the application begins and ends itself, on one thread. */
final class ThreadTransaction implements CacheTransaction {
  private final Thread thread = Thread.currentThread();
  private final Transaction transaction;
  private final Runnable leaveThread;
  private boolean committing;

  ThreadTransaction(Transaction transaction, Runnable leaveThread) {
    this.transaction = transaction;
    this.leaveThread = leaveThread;
  }

  @Override
  public <E extends Exception> void commit(Commit<E> commit) throws E {
    requireNonNull(commit, "commit");
    checkUsable("commit");
    committing = true;
    try {
      transaction.lock().join();
      commit.run();
    } catch (Throwable thrown) {
      end(Outcome.IN_DOUBT).forEach(failure -> thrown.addSuppressed(failure.cause()));
      throw thrown;
    }
    throwIfAny(end(Outcome.COMMITTED));
  }

  private static void throwIfAny(List<Failure> failures) {
    if (!failures.isEmpty()) {
      RuntimeException first = failures.get(0).cause();
      RuntimeException thrown =
          new StoreException(
              "The database has committed, but a cache was not told. " + first.getMessage(), first);
      failures.stream().skip(1).forEach(failure -> thrown.addSuppressed(failure.cause()));
      throw thrown;
    }
  }

  @Override
  public void rolledBackToSavepoint() {
    checkUsable("rolledBackToSavepoint");
    transaction.dropValues();
  }

  @Override
  public void close() {
    if (transaction.isOpen()) {
      checkUsable("close");
      var unused = end(Outcome.ROLLED_BACK); // Nothing is sent, so nothing can fail.
    }
  }

  private List<Failure> end(Outcome outcome) {
    leaveThread.run();
    return transaction.finish(outcome).join();
  }

  private void checkUsable(String call) {
    if (Thread.currentThread() != thread) {
      throw new IllegalStateException(
          "%s() was called on thread %s, but the cache transaction belongs to thread %s"
              .formatted(
                  call,
                  Text.quote(Thread.currentThread().getName()),
                  Text.quote(thread.getName())));
    }
    if (!transaction.isOpen()) {
      throw new IllegalStateException(call + "() was called after the cache transaction had ended");
    }
    if (committing) {
      throw new IllegalStateException(call + "() was called inside the cache transaction's commit");
    }
  }
}
