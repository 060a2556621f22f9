package io.tieredcache.hibernate.internal.transaction;

import io.tieredcache.adapter.Fence;
import io.tieredcache.hibernate.internal.transaction.LoadBuffer.Fill;
import io.tieredcache.hibernate.internal.transaction.LoadBuffer.Loaded;
import io.tieredcache.hibernate.internal.transaction.WriteBuffer.Row;
import jakarta.persistence.CacheStoreMode;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.hibernate.SessionEventListener;
import org.hibernate.StatelessSession;
import org.hibernate.cache.CacheException;
import org.hibernate.cache.spi.CacheTransactionSynchronization;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.resource.transaction.spi.TransactionObserver;
import org.jspecify.annotations.Nullable;

/**
 * One session's side of the protocol, top to bottom: take a fence before any SQL, catch up before
 * the first read, lock what was written just before the commit, and after it unlock and cache what
 * was loaded. Confined to the session's thread.
 */
public final class SessionState
    implements CacheTransactionSynchronization, ConnectionWatcher.Listener {
  private enum ReadMode {
    UNDECIDED,
    CAUGHT_UP,
    BYPASSED
  }

  public final SharedSessionContractImplementor session;
  public final ConnectionWatcher connections;
  public final RouteResolver route;
  public final SnapshotTracker fences;
  public final QueryTracker queries = new QueryTracker();

  private final SessionSupport shared;
  private final LoadBuffer loads = new LoadBuffer();

  /** False for a session that borrows another's transaction, and so never hears of its start. */
  private boolean joined;

  private boolean committing;
  private int runningPersists;
  private ReadMode reads = ReadMode.UNDECIDED;
  private WriteSet writes;

  private @Nullable Observer observer;
  private boolean observing;

  public SessionState(SessionSupport shared, SharedSessionContractImplementor session) {
    this.shared = shared;
    this.session = session;
    this.writes = new WriteSet(shared.locks);
    this.fences = new SnapshotTracker(shared.fences, shared.database(), session);
    this.connections = new ConnectionWatcher(session, this);
    this.route = new RouteResolver(shared.database(), connections);
  }

  public static SessionState of(SharedSessionContractImplementor session) {
    return (SessionState) session.getCacheTransactionSynchronization();
  }

  /** Returns whether the session reads the database in order to replace what is cached. */
  public boolean isRefreshing() {
    return session.getCacheMode().getJpaStoreMode() == CacheStoreMode.REFRESH;
  }

  public boolean hasOwnTransaction() {
    return joined;
  }

  /** Counts a persist in or out. One that throws is counted until its transaction ends. */
  public void countPersist(int step) {
    runningPersists = Math.max(0, runningPersists + step);
  }

  public boolean isPersisting() {
    return runningPersists > 0;
  }

  /** Returns whether hits can be trusted. Outside a transaction, each read is one of its own. */
  public boolean mayRead(RegionStore<?> store) {
    if (!store.strict) {
      return true;
    }
    if (!joined || !session.isTransactionInProgress()) {
      return shared.catchUp();
    }
    if (reads == ReadMode.UNDECIDED) {
      reads = shared.catchUp() ? ReadMode.CAUGHT_UP : ReadMode.BYPASSED;
    }
    return reads == ReadMode.CAUGHT_UP;
  }

  /** Returns false if the session cannot know when its snapshot began, or whether it commits. */
  public boolean mayFill() {
    return fences.mayCache()
        && (!session.isTransactionInProgress() || (joined && reads != ReadMode.BYPASSED))
        && connections.isWatching();
  }

  /** The transaction may yet commit, without rows that it has loaded or inserted. */
  @Override
  public void rollingBack() {
    fences.stopCaching();
    loads.end(false);
  }

  @Override
  public void isolationSet(int level) {
    fences.isolationSet(level);
  }

  @Override
  public void beforeStatement() {
    fences.beforeStatement();
  }

  @Override
  public void executing(String sql) {
    if (session instanceof StatelessSession) {
      shared.noteSessionOfThisThread(this);
      RegionStore<?> tables = shared.regions.tables();
      if (shared.regions.noteStatelessSql(sql, session) && tables != null) {
        writeAll(tables);
      }
    }
  }

  /**
   * Takes a value to cache, and returns whether there was room. A change may yet overtake it.
   *
   * @param sources the keys whose change outdates the value, and with {@code owner} their region
   */
  public boolean loaded(
      Fill fill, Object value, int weight, RegionStore<?> owner, List<String> sources) {
    observe();
    if (!session.isTransactionInProgress()) {
      loads.send(fill);
      return true;
    }
    // The transaction's own hits need not ask what changed before the load: it was read after that.
    Fence now = shared.fences.now();
    BooleanSupplier isCurrent =
        () ->
            owner.areUnchanged(sources, now) && fill.store().areUnchanged(List.of(fill.key()), now);
    if (!loads.isHolding()) {
      shared.noteSessionOfThisThread(this);
    }
    return loads.hold(new Loaded(fill, value, weight, isCurrent));
  }

  /** Returns what this transaction has loaded for the key, if nothing has changed it since. */
  public @Nullable Object loadedItself(RegionStore<?> store, String key) {
    return loads.find(store, key);
  }

  /**
   * Replaces the keys' entries on all nodes with what was loaded after the fence. The data may have
   * changed unannounced, and a fill alone would not reach other nodes' copies.
   *
   * @return whether the row is to be cached
   */
  public boolean refreshed(
      RegionStore<?> store, List<String> keys, @Nullable Row row, Fence loadedAfter) {
    if (session.isTransactionInProgress()) {
      return writes().refresh(store, keys, committing ? null : row, loadedAfter);
    }
    observe();
    WriteSet once = new WriteSet(shared.locks);
    once.stopHiding();
    boolean cached = once.refresh(store, keys, row, loadedAfter);
    loads.send(new Fill(store, row == null ? keys.get(0) : row.slot(), once::completeAsync));
    return cached;
  }

  /** See {@link WriteSet#addOutdated}. */
  public void outdated(RegionStore<?> store, List<String> keys) {
    if (session.isTransactionInProgress()) {
      writes().addOutdated(store, keys);
    } else {
      var unused = refreshed(store, keys, null, Fence.NONE);
    }
  }

  /** Returns the rows that the transaction will cache in the region, or null if it caches none. */
  public @Nullable WriteBuffer writtenRows(RegionStore<?> store) {
    return joined && fences.mayCache() ? writes().rows(store) : null;
  }

  /** Returns the value that this transaction has written and will cache, if it still stands. */
  public @Nullable Object wroteItself(RegionStore<?> store, List<String> changed, String slot) {
    WriteBuffer rows = writes.isEmpty() ? null : writtenRows(store);
    return rows == null ? null : rows.find(changed, slot);
  }

  private WriteSet writes() {
    observe();

    return writes;
  }

  public void write(RegionStore<?> store, List<String> keys) {
    keys.forEach(key -> writes().add(store, key));
    afterWrite();
  }

  public void writeAll(RegionStore<?> store) {
    writes().add(store, null);
    afterWrite();
  }

  private void afterWrite() {
    RegionStore<?> tables = shared.regions.tables();
    if (tables != null && session instanceof StatelessSession) {
      writes.add(tables, null); // Hibernate does not name the tables that these write.
    }
    if (committing || !session.getTransactionCoordinator().isTransactionActive()) {
      writes.lock(); // Hibernate will not call again before this is committed.
    }
  }

  @Override
  public long getCachingTimestamp() {
    return QueryTracker.LATER;
  }

  @Override
  public void transactionJoined() {
    if (committing) {
      transactionCompleted(false); // The last commit failed, and Hibernate did not say so.
    }
    loads.end(false); // Hibernate may not have reported a rollback either.

    writes.withdrawRows();
    joined = true;
    reads = ReadMode.UNDECIDED;
  }

  @Override
  public void transactionCompleting() {
    if (!committing) {
      ForcedVersionListener.beforeCommit(session);
      if ((loads.isHolding() || writes.hasRows()) && fences.mayHaveReadUncommitted()) {
        rollingBack();
      }
    }
    shared.locks.forEachRegionOfThisThread(this::writeAll);
    writes.watchRows();
    writes.lock();
    committing = true;
  }

  @Override
  public void transactionCompleted(boolean successful) {
    boolean caches = successful && fences.mayCache();
    loads.end(caches);

    // A commit that failed may still take effect, so its locks are left to expire.
    release(successful || !committing);
    List<Fill> written = writes.uncontestedRows();
    if (caches) {
      written.forEach(loads::send);
    }
    loads.await();
    writes = new WriteSet(shared.locks);
    queries.clear();
    runningPersists = 0;
    joined = false;
    committing = false;
    reads = ReadMode.UNDECIDED;
    fences.transactionEnded();
    if (observing) {
      observing = false;
      session.getTransactionCoordinator().removeObserver(observer);
    }
  }

  private void release(boolean unlock) {
    if (unlock) {
      writes.unlock();
    } else if (!writes.isEmpty()) {
      writes.stopHiding();
    }
  }

  /** A transaction that outlives its session may commit unannounced, so it is locked for now. */
  private void sessionClosed() {
    boolean outlived = session.getTransactionCoordinator().isTransactionActive();
    if (outlived) {
      try {
        writes.lock();
      } catch (CacheException e) {
        Log.log.warn("A session closed before its transaction, with writes that are not locked", e);
      }
    }
    boolean ended = !outlived && !committing && !connections.isSupplied();
    release(ended);
    loads.await();
    if (ended) {
      writes = new WriteSet(shared.locks);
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
