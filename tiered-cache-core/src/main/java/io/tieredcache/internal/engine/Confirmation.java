package io.tieredcache.internal.engine;

import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l2.SharedTier;
import io.tieredcache.internal.runtime.Clock;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/**
 * How far a node may rely on its L1. That is two seconds past the last moment at which it is known
 * to have missed no change. Later, L1 counts as backup if Redis is unreachable. But a node that was
 * paused has not even tried Redis, and must do so before it serves anything.
 */
final class Confirmation {
  private static final long TRUST_MILLIS = 2_000;

  /** A longer gap between two ticks means that the JVM was paused, or the timer held up. */
  private static final long PAUSE_MILLIS = 1_000;

  private final SharedTier shared;
  private final Clock clock;

  /** Moved by the timer, so it can only be too early. The hit path reads it. */
  volatile long trustedUntil = Long.MIN_VALUE;

  private volatile long tickedAt;
  private volatile long resumedAt;

  /** When the latest attempt to catch up that has ended began. */
  private final AtomicLong triedAt = new AtomicLong();

  private volatile boolean closed;

  Confirmation(SharedTier shared, Clock clock) {
    this.shared = shared;
    this.clock = clock;
  }

  void tick() {
    long now = clock.now();
    if (now - tickedAt > PAUSE_MILLIS) {
      resumedAt = now;
    }
    tickedAt = now;
    trustedUntil = closed ? Long.MIN_VALUE : shared.confirmedAt() + TRUST_MILLIS;
  }

  /** Returns the entry's deadline, brought forward if changes to it may be going unheard. */
  long freshUntil(Entry<?> entry) {
    return Math.min(
        entry.deadline(), Math.max(shared.confirmedAt(), entry.writtenAt) + TRUST_MILLIS);
  }

  /** Returns whether a read must {@link #catchUp} before it uses L1 or joins a load. */
  boolean mustCatchUp(long now) {
    return now >= trustedUntil
        && now >= shared.confirmedAt() + TRUST_MILLIS
        && (now - tickedAt > PAUSE_MILLIS || triedAt.get() < resumedAt);
  }

  /** Completes once the node has caught up with Redis, or has found it unreachable. */
  CompletableFuture<Void> catchUp() {
    long now = clock.now();
    // The first attempt may share the fate of a request that timed out only because of the pause.
    return shared
        .probe()
        .exceptionallyCompose(failure -> shared.probe())
        .whenComplete((ignored, failure) -> triedAt.accumulateAndGet(now, Math::max))
        .exceptionally(unreachable -> null);
  }

  void close() {
    closed = true;
    trustedUntil = Long.MIN_VALUE;
  }
}
