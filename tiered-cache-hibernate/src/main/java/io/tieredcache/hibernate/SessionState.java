package io.tieredcache.hibernate;

import io.tieredcache.TieredCacheException;
import io.tieredcache.hibernate.Fills.Fill;
import java.util.function.LongPredicate;
import org.hibernate.SessionEventListener;
import org.hibernate.StatelessSession;
import org.hibernate.cache.CacheException;
import org.hibernate.cache.spi.CacheTransactionSynchronization;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.resource.jdbc.internal.LogicalConnectionProvidedImpl;
import org.hibernate.resource.jdbc.spi.LogicalConnectionImplementor;
import org.hibernate.resource.transaction.spi.TransactionObserver;
import org.jspecify.annotations.Nullable;

/**
 * One session's side of the protocol, top to bottom: take a fence before any SQL, catch up before
 * the first read, lock what was written just before the commit, and after it unlock and cache what
 * was loaded. Confined to the session's thread.
 */
final class SessionState implements CacheTransactionSynchronization {
  private enum Reads {
    UNDECIDED,
    CAUGHT_UP,
    BYPASSED
  }

  private record Miss(Store<?> store, String key, long fence) {}

  private final Unit unit;
  private final SharedSessionContractImplementor session;
  private final Connections connections;

  /**
   * Taken as the session opens and as a transaction ends, not as one begins: SQL that ran before
   * that without auto-commit may have fixed the snapshot.
   */
  private long fence;

  /** False for a session that borrows another's transaction, and so never hears of its start. */
  private boolean joined;

  private boolean committing;
  private Reads reads = Reads.UNDECIDED;
  private @Nullable Miss miss;
  private @Nullable Writes writes;
  private @Nullable Fills fills;
  private @Nullable QueryLookups queries;
  private @Nullable Observer observer;
  private boolean observing;

  SessionState(Unit unit, SharedSessionContractImplementor session) {
    this.unit = unit;
    this.session = session;
    this.fence = unit.fences.take();
    this.connections = new Connections(session, this::rollingBack, this::executing);
  }

  static SessionState of(SharedSessionContractImplementor session) {
    return (SessionState) session.getCacheTransactionSynchronization();
  }

  /** Returns a fence that predates every row that the session goes on to read, or none. */
  long fenceForNextStatement() {
    boolean reading = connection().getResourceRegistry().hasRegisteredResources();
    return reading ? Fences.NONE : unit.fences.take();
  }

  /**
   * Returns the fence for what a statement has loaded. A node often hears of a change only as it
   * catches up, which is after the session's fence. If each statement has its own snapshot, the
   * statement's fence then still lets the new data be cached.
   */
  long fence(long ofStatement, LongPredicate changedSince) {
    return ofStatement > fence
            && changedSince.test(fence)
            && unit.fences.holdPerStatement(connection())
        ? ofStatement
        : fence;
  }

  /** Notes that a statement is about to load the key. */
  void missed(Store<?> store, String key) {
    miss = new Miss(store, key, fenceForNextStatement());
  }

  long fenceOf(Store<?> store, String key) {
    Miss last = miss;
    if (last == null || last.store() != store || !last.key().equals(key)) {
      return fence;
    }
    miss = null;
    return fence(last.fence(), since -> store.access.hasChangedSince(key, since));
  }

  boolean hasOwnTransaction() {
    return joined;
  }

  QueryLookups queries() {
    if (queries == null) {
      queries = new QueryLookups();
    }
    return queries;
  }

  /** Returns whether hits can be trusted. Outside a transaction, each read is one of its own. */
  boolean mayRead(Store<?> store) {
    if (!store.strict) {
      return true;
    }
    if (!joined || !session.isTransactionInProgress()) {
      return catchUp(unit);
    }
    if (reads == Reads.UNDECIDED) {
      reads = catchUp(unit) ? Reads.CAUGHT_UP : Reads.BYPASSED;
    }
    return reads == Reads.CAUGHT_UP;
  }

  static boolean catchUp(Unit unit) {
    try {
      unit.manager.sync();
      return true;
    } catch (TieredCacheException | IllegalStateException unreachableOrClosed) {
      return false;
    }
  }

  /** Returns false if the session cannot know when its snapshot began, or whether it commits. */
  boolean mayFill() {
    return fence != Fences.NONE
        && (!session.isTransactionInProgress() || (joined && reads != Reads.BYPASSED))
        && connections.isWatching();
  }

  /** The transaction may yet commit, without rows that it has loaded or inserted. */
  private void rollingBack() {
    fence = Fences.NONE;
  }

  private void executing(String sql) {
    if (session instanceof StatelessSession
        && unit.hasRegions()
        && unit.mapping().statelessWrites.note(sql, session)
        && unit.tables() != null) {
      write(unit.tables().store(), null);
    }
  }

  private LogicalConnectionImplementor connection() {
    return session.getJdbcCoordinator().getLogicalConnection();
  }

  /** Returns whether the fill was accepted; a change may yet overtake it. */
  boolean fill(Fill fill) {
    observe();
    if (fills == null) {
      fills = new Fills();
    }
    if (session.isTransactionInProgress()) {
      return fills.hold(fill);
    }
    fills.send(fill);
    return true;
  }

  /** Notes a write to the key, or with null to all keys. */
  void write(Store<?> store, @Nullable String key) {
    observe();
    if (writes == null) {
      writes = new Writes(unit.locks);
    }
    writes.add(store, key);
    TableRegion tables = unit.tables();
    if (tables != null && session instanceof StatelessSession) {
      writes.add(tables.store(), null); // Hibernate does not name the tables that these write.
    }
    if (committing || !session.getTransactionCoordinator().isTransactionActive()) {
      writes.lock(); // No later notice will come before this is committed.
    }
  }

  @Override
  public long getCachingTimestamp() {
    return TableRegion.LATER;
  }

  @Override
  public void transactionJoined() {
    if (committing) {
      transactionCompleted(false); // The last commit failed, and Hibernate did not say so.
    }
    if (fills != null) {
      fills.end(false); // Likewise for a rollback.
    }
    joined = true;
    reads = Reads.UNDECIDED;
  }

  @Override
  public void transactionCompleting() {
    if (!committing
        && fills != null
        && fills.isHolding()
        && unit.fences.readsUncommitted(connection())) {
      fills.end(false);
    }
    unit.locks.forEachRegionOfThisThread(store -> write(store, null));
    if (writes != null) {
      writes.lock();
    }
    committing = true;
  }

  @Override
  public void transactionCompleted(boolean successful) {
    if (fills != null) {
      fills.end(successful && fence != Fences.NONE);
    }
    // A commit that failed may still take effect, so its locks are left to expire.
    finish(successful || !committing);
    writes = null;
    queries = null;
    miss = null;
    joined = false;
    committing = false;
    reads = Reads.UNDECIDED;
    fence = unit.fences.take();
    if (observing) {
      observing = false;
      session.getTransactionCoordinator().removeObserver(observer);
    }
  }

  private void finish(boolean unlock) {
    if (writes != null && unlock) {
      writes.unlock();
    } else if (writes != null) {
      writes.stopHiding();
    }
    if (fills != null) {
      fills.await();
    }
  }

  /** A transaction that outlives its session may commit unannounced, so it is locked for now. */
  private void sessionClosed() {
    boolean outlived = session.getTransactionCoordinator().isTransactionActive();
    if (writes != null && outlived) {
      try {
        writes.lock();
      } catch (CacheException e) {
        Unit.log.warn(
            "A session closed before its transaction, with writes that are not locked", e);
      }
    }
    boolean borrowed = connection() instanceof LogicalConnectionProvidedImpl;
    boolean ended = !outlived && !committing && !borrowed;
    finish(ended);
    if (ended) {
      writes = null;
    }
  }

  private void observe() {
    if (observer == null) {
      observer = new Observer();
      session.getEventListenerManager().addListener(observer);
    }
    if (!observing) {
      observing = true;
      session.getTransactionCoordinator().addObserver(observer);
    }
  }

  /** Hears what Hibernate does not tell a cache: a close, and a stateless session's commit. */
  private final class Observer implements TransactionObserver, SessionEventListener {
    private static final long serialVersionUID = 1;

    @Override
    public void afterBegin() {}

    @Override
    public void beforeCompletion() {
      transactionCompleting();
    }

    @Override
    public void afterCompletion(boolean successful, boolean delayed) {
      transactionCompleted(successful);
    }

    @Override
    public void end() {
      sessionClosed();
    }
  }
}
