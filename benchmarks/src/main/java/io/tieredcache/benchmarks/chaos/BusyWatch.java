package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.ALL;
import static io.tieredcache.benchmarks.chaos.Entry.SECOND;

import com.sun.management.OperatingSystemMXBean;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.lang.management.ManagementFactory;
import java.util.function.LongConsumer;

/** Notes when the machine had no processor to spare, so that a request could time out by itself. */
final class BusyWatch implements LongConsumer {
  private static final long INTERVAL = SECOND / 2;
  private static final double BUSY = 0.95;

  private final OperatingSystemMXBean system =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
  private final History history;
  private long sampledAt;

  BusyWatch(History history) {
    this.history = history;
  }

  /** Takes the ticks of a {@link StallWatch}. */
  @Override
  public void accept(long tick) {
    if (tick - sampledAt >= INTERVAL) {
      if (system.getCpuLoad() >= BUSY) {
        history.note(Kind.MACHINE_BUSY, Outcome.OK, ALL, sampledAt);
      }
      sampledAt = tick;
    }
  }
}
