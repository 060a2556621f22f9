package io.tieredcache.hibernate.internal.transaction;

import static java.sql.Connection.TRANSACTION_READ_UNCOMMITTED;

import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
import java.time.Duration;
import java.util.function.Supplier;

/**
 * Hands out fences. What a session loads is cached only if its key has not changed since the
 * session's fence, so the fence must predate the database snapshot that the session reads.
 */
public final class FenceSource {

  /** How long a JTA transaction may have been running when its first session opens. */
  private static final long HEAD_START_NANOS = Duration.ofMinutes(1).toNanos();

  private final ManagerAccess manager;
  private final LockLossDetector lostLocks;
  private final Supplier<Database> database;
  private Fence older;
  private Fence newer;
  private long newerAt;

  FenceSource(ManagerAccess manager, LockLossDetector lostLocks, Supplier<Database> database) {
    this.manager = manager;
    this.lostLocks = lostLocks;
    this.database = database;
    older = manager.fence();
    newer = older;
    newerAt = manager.timekeeper().nanoTime();
  }

  /** Returns this moment, also when nothing may be cached. */
  Fence now() {
    return manager.fence();
  }

  /**
   * Returns a fence that predates any snapshot taken from now on, or none if nothing may be cached.
   */
  public Fence take() {
    Database origin = database.get();
    Fence fence = now();
    if (origin.isolation() == TRANSACTION_READ_UNCOMMITTED || lostLocks.arePossible()) {
      return Fence.NONE;
    }
    return origin.earlySnapshots() ? earlierThan(fence) : fence;
  }

  /** Returns a fence that is one to two head starts old, or as old as this object. */
  private synchronized Fence earlierThan(Fence fence) {
    long now = manager.timekeeper().nanoTime();
    if (now - newerAt >= HEAD_START_NANOS) {
      older = newer;
      newer = fence;
      newerAt = now;
    }
    return older;
  }
}
