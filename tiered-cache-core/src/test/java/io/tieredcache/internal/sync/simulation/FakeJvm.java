package io.tieredcache.internal.sync.simulation;

import io.tieredcache.internal.sync.Waiter;
import io.tieredcache.spi.Timekeeper;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** One node's threads. Their tasks wait while it is paused, and never run once it is killed. */
final class FakeJvm implements Timekeeper, Executor, Waiter {
  private final Scheduler scheduler;
  private long runsFrom;
  private boolean killed;

  FakeJvm(Scheduler scheduler) {
    this.scheduler = scheduler;
    this.runsFrom = scheduler.now();
  }

  void after(long millis, Runnable task) {
    scheduler.after(millis, () -> run(task));
  }

  private void run(Runnable task) {
    if (killed) {
      return;
    }
    if (isRunning()) {
      task.run();
    } else {
      after(runsFrom - scheduler.now(), task);
    }
  }

  void pause(long millis) {
    runsFrom = Math.max(runsFrom, scheduler.now() + millis);
  }

  void kill() {
    killed = true;
  }

  boolean isKilled() {
    return killed;
  }

  boolean isRunning() {
    return hasRunSince(scheduler.now());
  }

  boolean hasRunSince(long time) {
    return !killed && runsFrom <= time;
  }

  @Override
  public long nanoTime() {
    return scheduler.now() * 1_000_000;
  }

  @Override
  public void schedule(Runnable task, Duration delay) {
    after(delay.toMillis(), task);
  }

  @Override
  public void execute(Runnable task) {
    after(scheduler.between(0, 2), task);
  }

  @Override
  public void await(CompletableFuture<?> work, long millis) {
    // All nodes share one stack, so a dead one must not hold up those that wait below it.
    try {
      scheduler.runUntil(() -> work.isDone() || killed, millis);
    } catch (Violation thrownAgainLater) {
      // The code that waits would wrap it. The schedule's next step throws it as it is.
    }
  }
}
