package io.tieredcache.hibernate.internal.transaction;

import static java.sql.Connection.TRANSACTION_READ_COMMITTED;

import java.util.List;
import java.util.function.LongPredicate;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.resource.jdbc.spi.LogicalConnectionImplementor;

/** The moments that one session's data is known to be no older than, as {@link FenceSource}. */
public final class SnapshotTracker {
  private final FenceSource fences;
  private final SharedSessionContractImplementor session;

  /** Predates every entity that the session holds. */
  private final long ofSession;

  /**
   * Taken as the session opens and as a transaction ends, not as one begins: SQL that ran before
   * that without auto-commit may have fixed the snapshot.
   */
  private long ofTransaction;

  /** Predates all statements that are open. */
  private long ofStatements = FenceSource.NONE;

  /** Predates the transaction's first statement, if all its statements share one snapshot. */
  private long ofSnapshot = FenceSource.NONE;

  private int isolation;

  SnapshotTracker(FenceSource fences, SharedSessionContractImplementor session) {
    this.fences = fences;
    this.session = session;
    ofSession = fences.take();
    ofTransaction = ofSession;
    isolation = fences.defaultIsolation();
  }

  public long ofSession() {
    return ofSession;
  }

  /** Returns whether the transaction may cache anything. */
  boolean hold() {
    return ofTransaction != FenceSource.NONE;
  }

  /** Keeps the transaction from caching anything. */
  void drop() {
    ofTransaction = FenceSource.NONE;
  }

  void transactionEnded() {
    ofTransaction = fences.take();
    ofStatements = FenceSource.NONE;
    ofSnapshot = FenceSource.NONE;
  }

  void isolationSet(int level) {
    isolation = level;
  }

  void beforeStatement() {
    if (!isReading()) {
      ofStatements = fences.take();
    }
    if (ofSnapshot == FenceSource.NONE
        && isolation > TRANSACTION_READ_COMMITTED
        && session.isTransactionInProgress()) {
      ofSnapshot = fences.now();
    }
  }

  /** Returns whether a hit could show the transaction a change that its snapshot hides. */
  public boolean isNewerThanSnapshot(RegionStore<?> store, List<String> keys) {
    return hasSnapshot() && store.mayHaveChanged(keys, ofSnapshot);
  }

  public boolean hasSnapshot() {
    return ofSnapshot != FenceSource.NONE;
  }

  /** Returns a fence that predates every row that the session goes on to read, or none. */
  public long ofNextStatement() {
    return isReading() ? FenceSource.NONE : fences.take();
  }

  /** Returns the fence for the row that Hibernate is handing over. */
  public long ofLoadedRow(RegionStore<?> store, List<String> keys) {
    // Otherwise the row may come from an earlier statement, or from the session's memory.
    boolean fromOpenStatement =
        isReading() && !session.getPersistenceContextInternal().isFlushing();
    return ofLoad(
        fromOpenStatement ? ofStatements : FenceSource.NONE,
        since -> store.mayHaveChanged(keys, since));
  }

  /**
   * Returns the fence for what a statement has loaded. A node often hears of a change only as it
   * catches up, which is after the transaction's fence. If each statement has its own snapshot, the
   * statement's fence then still lets the new data be cached.
   */
  public long ofLoad(long ofStatement, LongPredicate changedSince) {
    return hold()
            && ofStatement > ofTransaction
            && changedSince.test(ofTransaction)
            && fences.holdPerStatement(connection())
        ? ofStatement
        : ofTransaction;
  }

  /** Returns whether the transaction may have seen uncommitted rows. This may ask the server. */
  boolean mayHaveReadUncommitted() {
    return fences.readsUncommitted(connection());
  }

  private boolean isReading() {
    return connection().getResourceRegistry().hasRegisteredResources();
  }

  private LogicalConnectionImplementor connection() {
    return session.getJdbcCoordinator().getLogicalConnection();
  }
}
