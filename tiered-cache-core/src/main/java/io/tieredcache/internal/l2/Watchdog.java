package io.tieredcache.internal.l2;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.runtime.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Renews the leases of work in progress, and ends work that is overdue, without a timer for each.
 */
public final class Watchdog {
  private static final long RENEW_MILLIS = Command.LEASE_MILLIS / 3;

  private final Clock clock;
  private final L2 l2;
  private final Set<Watch> watches = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  public Watchdog(Clock clock, L2 l2) {
    this.clock = clock;
    this.l2 = l2;
  }

  /** Watches until the deadline, or until the watch is ended. The callbacks must be short. */
  public Watch watch(long deadline, Supplier<List<Command>> renewals, Runnable onOverdue) {
    Watch watch = new Watch(deadline, renewals, onOverdue);
    watches.add(watch);
    if (closed) {
      watch.expire();
    }
    return watch;
  }

  public void tick() {
    long now = clock.now();
    List<Command> renewals = new ArrayList<>();
    for (Watch watch : watches) {
      if (now >= watch.deadline) {
        watch.expire();
      } else if (now >= watch.renewAt) {
        watch.renewAt = now + RENEW_MILLIS;
        renewals.addAll(watch.renewals.get());
      }
    }
    if (!renewals.isEmpty()) {
      l2.execute(renewals);
    }
  }

  /** Treats all work as overdue, also work that begins later. */
  public void close() {
    closed = true;
    watches.forEach(Watch::expire);
  }

  /** One piece of work. */
  public final class Watch {
    private final long deadline;
    private final Supplier<List<Command>> renewals;
    private final Runnable onOverdue;
    private long renewAt = clock.now() + RENEW_MILLIS;

    private Watch(long deadline, Supplier<List<Command>> renewals, Runnable onOverdue) {
      this.deadline = deadline;
      this.renewals = renewals;
      this.onOverdue = onOverdue;
    }

    /** Returns whether the work ended in time; if not, the watchdog has dealt with it. */
    @CanIgnoreReturnValue
    public boolean end() {
      return watches.remove(this);
    }

    private void expire() {
      if (end()) {
        onOverdue.run();
      }
    }
  }
}
