package io.tieredcache.spring.internal.transaction;

import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Notices a put that another library's wrapper holds back until the commit. By then it has lost its
 * fence and looks like a direct put, so all direct puts in that commit's callbacks must evict.
 */
public enum CommitCallbacks implements TransactionSynchronization {
  INSTANCE;

  private static final ThreadLocal<Boolean> running = ThreadLocal.withInitial(() -> false);

  /** Runs a wrapper's put, and watches the commit if the put has registered a callback for it. */
  public static void watch(Runnable put) {
    int before = count();
    put.run();
    if (count() > before) {
      TransactionSynchronizationManager.registerSynchronization(INSTANCE);
    }
  }

  private static int count() {
    return TransactionSynchronizationManager.isSynchronizationActive()
        ? TransactionSynchronizationManager.getSynchronizations().size()
        : 0;
  }

  public static boolean areRunning() {
    return running.get();
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public void afterCommit() {
    running.set(true);
  }

  @Override
  public void afterCompletion(int status) {
    running.remove();
  }
}
