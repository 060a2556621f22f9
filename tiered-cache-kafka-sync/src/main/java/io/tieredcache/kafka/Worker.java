package io.tieredcache.kafka;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** A thread that repeats one step until it is stopped, whatever the step throws. */
abstract class Worker {
  private static final Duration RETRY_PAUSE = Duration.ofMillis(500);

  private final BlockingQueue<Boolean> wakeUp = new ArrayBlockingQueue<>(1);
  private final Thread thread;
  private volatile boolean stopped;

  Worker(String role, String topic, ClientSettings settings) {
    // It inherits no thread-locals, and so neither do the threads that its client starts.
    thread = new Thread(null, this::run, "tiered-cache-kafka-" + role + "-" + topic, 0, false);
    thread.setContextClassLoader(settings.classLoader());
    thread.setDaemon(true);
  }

  abstract void step() throws Exception;

  /** Takes what a step threw. The next step follows after a pause. */
  abstract void onFailure(Throwable fault);

  /** Closes this worker's client, on its own thread. */
  void release() {}

  final void start() {
    thread.start();
  }

  /** Ends the current or next {@link #awaitWork}. */
  void wake() {
    wakeUp.offer(true);
  }

  /** Waits to be woken, for the given time at most, and tells whether it was. */
  final boolean awaitWork(Duration limit) throws InterruptedException {
    return wakeUp.poll(limit.toNanos(), NANOSECONDS) != null;
  }

  final boolean isStopped() {
    return stopped;
  }

  final synchronized void stop() {
    stopped = true;
    if (!isCurrent()) {
      thread.interrupt();
    }
  }

  final void awaitEnd(long deadlineNanos) {
    if (!isCurrent()) {
      Uninterruptibles.joinUninterruptibly(thread, deadlineNanos - System.nanoTime(), NANOSECONDS);
    }
  }

  private boolean isCurrent() {
    return Thread.currentThread().equals(thread);
  }

  private void run() {
    while (!stopped) {
      try {
        step();
      } catch (Throwable fault) {
        recover(fault);
      }
    }
    // The lock ensures that the interrupt from stop() has come, and cannot cut the release short.
    synchronized (this) {
      Thread.interrupted();
    }
    release();
  }

  private void recover(Throwable fault) {
    Thread.interrupted();
    if (!stopped) {
      onFailure(fault);
      try {
        Thread.sleep(RETRY_PAUSE.toMillis());
      } catch (InterruptedException e) {
        // The loop finds out whether this was a stop.
      }
    }
  }
}
