package io.tieredcache.internal.sync.simulation;

import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The simulation's time in milliseconds, its only source of chance, and its trace. */
final class Scheduler {
  /** Far more than any schedule needs, unless some retry never ends. */
  private static final int MAX_TASKS = 200_000;

  private record Timer(long dueAt, int order, Runnable task) implements Comparable<Timer> {
    @Override
    public int compareTo(Timer other) {
      return dueAt != other.dueAt ? Long.compare(dueAt, other.dueAt) : order - other.order;
    }
  }

  private final PriorityQueue<Timer> timers = new PriorityQueue<>();
  private final SplittableRandom random;
  private final @Nullable List<String> trace;
  private @Nullable Violation violation;
  private long now;
  private int scheduled;

  Scheduler(long seed, @Nullable List<String> trace) {
    this.random = new SplittableRandom(seed);
    this.trace = trace;
  }

  long now() {
    return now;
  }

  void after(long millis, Runnable task) {
    if (scheduled == MAX_TASKS) {
      fail("progress", "the nodes never come to rest");
    }
    timers.add(new Timer(now + millis, scheduled++, task));
  }

  void run(long millis) {
    runUntil(() -> false, millis);
  }

  /** May be called by a task, which then stands for a thread that blocks. */
  void runUntil(BooleanSupplier condition, long millis) {
    long end = now + millis;
    while (violation == null && !condition.getAsBoolean()) {
      Timer next = timers.peek();
      if (next == null || next.dueAt > end) {
        now = Math.max(now, end);
        return;
      }
      timers.remove();
      now = next.dueAt;
      next.task.run();
    }
    if (violation != null) {
      throw violation;
    }
  }

  /** Ends the schedule. Throwing here would not, since a future may swallow the exception. */
  void fail(String check, String details) {
    log(() -> "VIOLATION of " + check + ": " + details);
    if (violation == null) {
      violation = new Violation(check, details);
    }
  }

  /** Runs a step whose caller would swallow an exception. */
  void watch(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException bug) {
      fail("exception", bug.toString());
    }
  }

  void log(Supplier<String> line) {
    if (trace != null) {
      trace.add("%6d %s".formatted(now, line.get()));
    }
  }

  /** Returns a number from the first to the second, both included. */
  int between(int least, int most) {
    return random.nextInt(least, most + 1);
  }

  boolean oneIn(int chances) {
    return random.nextInt(chances) == 0;
  }

  <T> T anyOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
