package io.tieredcache.hibernate.internal.transaction;

import static java.sql.Connection.TRANSACTION_NONE;
import static java.sql.Connection.TRANSACTION_READ_COMMITTED;
import static java.sql.Connection.TRANSACTION_READ_UNCOMMITTED;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Supplier;
import org.hibernate.resource.jdbc.spi.LogicalConnectionImplementor;

/**
 * Hands out fences. What a session loads is cached only if its key has not changed since the
 * session's fence, so the fence must predate the database snapshot that the session reads.
 */
public final class FenceSource {

  /** How long a JTA transaction may have been running when its first session opens. */
  private static final long HEAD_START_NANOS = Duration.ofMinutes(1).toNanos();

  private final TieredCacheManager manager;
  private final LockLossDetector lostLocks;
  private final Supplier<Database> database;
  private Fence older;
  private Fence newer;
  private long newerAt = System.nanoTime();

  FenceSource(TieredCacheManager manager, LockLossDetector lostLocks, Supplier<Database> database) {
    this.manager = manager;
    this.lostLocks = lostLocks;
    this.database = database;
    older = ManagerAccess.of(manager).fence();
    newer = older;
  }

  /** Returns this moment, also when nothing may be cached. */
  Fence now() {
    return ManagerAccess.of(manager).fence();
  }

  int defaultIsolation() {
    return database.get().isolation();
  }

  public Fence take() {
    Database origin = database.get();
    Fence fence = now();
    if (origin.isolation() == TRANSACTION_READ_UNCOMMITTED || lostLocks.arePossible()) {
      return Fence.NONE;
    }
    return origin.earlySnapshots() ? earlierThan(fence) : fence;
  }

  /** Returns whether each statement reads what was committed before it. This may ask the server. */
  boolean holdPerStatement(LogicalConnectionImplementor connection) {
    return !database.get().hidesSnapshots()
        && isolationOf(connection) == TRANSACTION_READ_COMMITTED;
  }

  /** Returns whether this transaction may have seen uncommitted rows. This may ask the server. */
  boolean readsUncommitted(LogicalConnectionImplementor connection) {
    return database.get().allowsDirtyReads()
        && isolationOf(connection) == TRANSACTION_READ_UNCOMMITTED;
  }

  private static int isolationOf(LogicalConnectionImplementor connection) {
    try {
      return connection.isPhysicallyConnected()
          ? connection.getPhysicalConnection().getTransactionIsolation()
          : TRANSACTION_NONE;
    } catch (SQLException unknown) {
      return TRANSACTION_READ_UNCOMMITTED;
    }
  }

  private synchronized Fence earlierThan(Fence fence) {
    long now = System.nanoTime();
    if (now - newerAt >= HEAD_START_NANOS) {
      older = newer;
      newer = fence;
      newerAt = now;
    }
    return older;
  }
}
