package io.tieredcache.internal.cache;

import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l2.ChangeFeed;
import io.tieredcache.internal.runtime.Clock;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Decides how long a node may rely on its L1: until two seconds after the last moment at which it
 * is known to have missed no change. If Redis is unreachable for longer, L1 counts as a backup. But
 * a node that was paused has not even tried Redis, and must do so before it serves anything.
 */
public final class TrustWindow {
  private static final long TRUST_MILLIS = 2_000;

  /** A longer gap between two ticks means that the JVM was paused, or the timer held up. */
  private static final long PAUSE_MILLIS = 1_000;

  private final ChangeFeed feed;
  private final Clock clock;

  /** The timer updates this, so it can only be too early. That spares a hit a call to the feed. */
  private volatile long trustedUntil = Long.MIN_VALUE;

  private volatile long tickedAt;
  private volatile long resumedAt;

  /** When the latest finished attempt to catch up began. */
  private final AtomicLong triedAt = new AtomicLong();

  private volatile boolean closed;

  public TrustWindow(ChangeFeed feed, Clock clock) {
    this.feed = feed;
    this.clock = clock;
  }

  public void tick() {
    long now = clock.now();
    if (now - tickedAt > PAUSE_MILLIS) {
      resumedAt = now;
    }
    tickedAt = now;
    trustedUntil = closed ? Long.MIN_VALUE : feed.confirmedAt() + TRUST_MILLIS;
  }

  /**
   * Returns whether a read has nothing to do but return the entry's value. It reads the clock,
   * since no timer can be relied on to have run after a pause of the JVM.
   */
  public boolean isHit(Entry<?> entry) {
    return clock.now() < Math.min(entry.refreshAt, trustedUntil);
  }

  /** Returns whether there is an entry, and it is fresh as far as this node can tell. */
  public boolean isFresh(@Nullable Entry<?> entry) {
    long now = clock.now();
    return entry != null && now < freshUntil(entry) && !mustCatchUp(now);
  }

  /** Returns the entry's deadline, brought forward if this node may be missing changes to it. */
  public long freshUntil(Entry<?> entry) {
    return Math.min(entry.deadline, Math.max(feed.confirmedAt(), entry.writtenAt) + TRUST_MILLIS);
  }

  /** Returns whether a read must {@link #catchUp} before it uses L1 or joins a load. */
  public boolean mustCatchUp(long now) {
    return now >= trustedUntil
        && now >= feed.confirmedAt() + TRUST_MILLIS
        && (now - tickedAt > PAUSE_MILLIS || triedAt.get() < resumedAt);
  }

  /** Completes once the node has caught up with Redis, or has found it unreachable. */
  public CompletableFuture<Void> catchUp() {
    long now = clock.now();
    // The first attempt may join a request that timed out only because of the pause.
    return feed.probe()
        .exceptionallyCompose(failure -> feed.probe())
        .whenComplete((ignored, failure) -> triedAt.accumulateAndGet(now, Math::max))
        .exceptionally(unreachable -> null);
  }

  public void close() {
    closed = true;
    trustedUntil = Long.MIN_VALUE;
  }
}
