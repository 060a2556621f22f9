package io.tieredcache.hibernate.internal.transaction;

import static java.sql.Connection.TRANSACTION_READ_COMMITTED;

import io.tieredcache.adapter.Fence;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.resource.jdbc.spi.LogicalConnectionImplementor;

/** Tracks how old the data that one session reads can be, as fences that predate its snapshots. */
public final class SnapshotTracker {
  private final FenceSource fences;
  private final Database database;
  private final SharedSessionContractImplementor session;

  /** Predates every entity that the session holds. */
  private final Fence ofSession;

  /**
   * Taken as the session opens and as a transaction ends, not as one begins: SQL that ran before
   * that without auto-commit may have fixed the snapshot.
   */
  private Fence ofTransaction = Fence.NONE;

  /** Predates all statements that are open. */
  private Fence ofStatements = Fence.NONE;

  /** Predates the transaction's first statement, if all its statements share one snapshot. */
  private Fence ofSnapshot = Fence.NONE;

  private int isolation;

  SnapshotTracker(FenceSource fences, Database database, SharedSessionContractImplementor session) {
    this.fences = fences;
    this.database = database;
    this.session = session;
    ofSession = fences.take();
    ofTransaction = ofSession;
    isolation = database.isolation();
  }

  public Fence ofSession() {
    return ofSession;
  }

  boolean mayCache() {
    return !ofTransaction.isNone();
  }

  void stopCaching() {
    ofTransaction = Fence.NONE;
  }

  void transactionEnded() {
    ofTransaction = fences.take();
    ofStatements = Fence.NONE;
    ofSnapshot = Fence.NONE;
  }

  void isolationSet(int level) {
    isolation = level;
  }

  void beforeStatement() {
    if (!isReading()) {
      ofStatements = fences.take();
    }
    if (ofSnapshot.isNone()
        && isolation > TRANSACTION_READ_COMMITTED
        && session.isTransactionInProgress()) {
      ofSnapshot = fences.now();
    }
  }

  /** Returns whether a hit could show the transaction a change that its snapshot hides. */
  public boolean isNewerThanSnapshot(RegionStore<?> store, Supplier<List<String>> keys) {
    return !ofSnapshot.isNone() && store.mayHaveChanged(keys.get(), ofSnapshot);
  }

  /** Returns a fence that predates every row that the session goes on to read, or none. */
  public Fence ofNextStatement() {
    return isReading() ? Fence.NONE : fences.take();
  }

  /** Returns the fence for the row that Hibernate is handing over. */
  public Fence ofLoadedRow(RegionStore<?> store, List<String> keys) {
    // Otherwise the row may come from an earlier statement, or from the session's memory.
    boolean fromOpenStatement =
        isReading() && !session.getPersistenceContextInternal().isFlushing();
    return ofLoad(
        fromOpenStatement ? ofStatements : Fence.NONE, since -> store.mayHaveChanged(keys, since));
  }

  /**
   * Returns the fence for what a statement has loaded. A node often hears of a change only as it
   * catches up, which is after the transaction's fence. If each statement has its own snapshot, the
   * statement's fence then still lets the new data be cached.
   */
  public Fence ofLoad(Fence ofStatement, Predicate<Fence> changedSince) {
    return mayCache()
            && ofStatement.isAfter(ofTransaction)
            && changedSince.test(ofTransaction)
            && !database.hidesSnapshots()
            && askIsolation() == TRANSACTION_READ_COMMITTED
        ? ofStatement
        : ofTransaction;
  }

  /** Returns whether the transaction may have seen uncommitted rows. This may ask the server. */
  boolean mayHaveReadUncommitted() {
    return database.allowsDirtyReads() && askIsolation() == Connection.TRANSACTION_READ_UNCOMMITTED;
  }

  private int askIsolation() {
    try {
      return connection().isPhysicallyConnected()
          ? connection().getPhysicalConnection().getTransactionIsolation()
          : Connection.TRANSACTION_NONE;
    } catch (SQLException unknown) {
      return Connection.TRANSACTION_READ_UNCOMMITTED;
    }
  }

  private boolean isReading() {
    return connection().getResourceRegistry().hasRegisteredResources();
  }

  private LogicalConnectionImplementor connection() {
    return session.getJdbcCoordinator().getLogicalConnection();
  }
}
