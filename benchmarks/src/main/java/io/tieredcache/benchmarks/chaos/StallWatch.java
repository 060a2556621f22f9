package io.tieredcache.benchmarks.chaos;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.time.Duration;
import java.util.function.LongConsumer;

/** Notes when its process did not run, since a node that does not run reaches nothing. */
final class StallWatch implements AutoCloseable {
  private static final Duration TICK = Duration.ofMillis(25);
  private static final long STALL = 300 * Entry.MILLISECOND;

  private final Thread thread;
  private volatile boolean closed;

  /** Starts to watch. Each tick is passed on, with the time of the one before. */
  StallWatch(History history, int node, LongConsumer onTick) {
    Runnable watch =
        () -> {
          for (long last = history.now(); !closed; ) {
            Uninterruptibles.sleepUninterruptibly(TICK);
            long now = history.now();
            if (now - last > STALL) {
              history.note(Kind.STALLED, Outcome.OK, node, last);
            }
            onTick.accept(last);
            last = now;
          }
        };
    thread = new Thread(watch, "stall-watch");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() {
    closed = true;
    Uninterruptibles.joinUninterruptibly(thread);
  }
}
