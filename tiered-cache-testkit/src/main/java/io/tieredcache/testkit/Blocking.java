package io.tieredcache.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Waiting, with failures turned into unchecked exceptions. */
final class Blocking {
  /** Generous, because it only runs out when something is broken or the machine is swamped. */
  static final Duration PATIENCE = Duration.ofSeconds(100);

  interface Action {
    void run() throws Exception;
  }

  private Blocking() {}

  static <T> T call(Callable<T> task) {
    try {
      return task.call();
    } catch (RuntimeException e) {
      throw e;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted", e);
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  static void run(Action action) {
    call(
        () -> {
          action.run();
          return true;
        });
  }

  /** Polls until the condition holds. An I/O failure in the condition means "not yet". */
  static void until(String goal, BooleanSupplier condition) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    @Nullable UncheckedIOException failure = null;
    while (System.nanoTime() - deadline < 0) {
      try {
        if (condition.getAsBoolean()) {
          return;
        }
      } catch (UncheckedIOException e) {
        failure = e;
      }
      run(() -> Thread.sleep(20));
    }
    throw new IllegalStateException("Waited " + PATIENCE.toSeconds() + " s for " + goal, failure);
  }

  static Thread inBackground(String name, Runnable task) {
    Thread thread = new Thread(task, "testkit-" + name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
