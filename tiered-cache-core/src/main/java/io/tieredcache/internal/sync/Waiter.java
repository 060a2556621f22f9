package io.tieredcache.internal.sync;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** The one way in which this package blocks a thread, so that no wait is without a deadline. */
@FunctionalInterface
public interface Waiter {

  /** Parks the thread, through interrupts. */
  Waiter PARKING =
      (work, millis) -> {
        CountDownLatch ended = new CountDownLatch(1);
        work.whenComplete((result, failure) -> ended.countDown());
        var unused = Uninterruptibles.awaitUninterruptibly(ended, millis, TimeUnit.MILLISECONDS);
      };

  /** Returns when the work has succeeded or failed, or when the time is up. */
  void await(CompletableFuture<?> work, long millis);
}
