package io.tieredcache.internal.manager;

import io.tieredcache.adapter.TransactionAccess;
import io.tieredcache.internal.read.BulkReader;
import io.tieredcache.internal.read.ReadPath;
import io.tieredcache.internal.transaction.AdapterPart;
import io.tieredcache.internal.transaction.PendingChanges;
import io.tieredcache.internal.transaction.Transaction;
import io.tieredcache.internal.transaction.TransactionalUpdater;
import io.tieredcache.internal.write.Updater;
import io.tieredcache.internal.write.WritePath;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Gives a call the paths that serve it: the cache's own, or those of its thread's transaction. */
final class PathSelector<K, V> {
  private final CacheEngine<K, V> engine;
  private final ReadPath<K, V> reads;
  private final BulkReader<K, V> bulkReads;
  private final AtomicInteger writers;
  private final boolean followsTransactions;

  PathSelector(CacheEngine<K, V> engine, ReadPath<K, V> reads, boolean followsTransactions) {
    this.engine = engine;
    this.reads = reads;
    this.bulkReads = new BulkReader<>(reads);
    this.writers = followsTransactions ? engine.transactions.writers : new AtomicInteger();
    this.followsTransactions = followsTransactions;
  }

  PathSelector<K, V> withoutStrictReads() {
    return new PathSelector<>(engine, reads.withoutStrictReads(), followsTransactions);
  }

  PathSelector<K, V> withoutTransactions() {
    return new PathSelector<>(engine, reads, false);
  }

  /** The hit path. Only the caller's own earlier changes count, so it needs no memory barrier. */
  @Nullable V getIfLocal(K key) {
    return writers.getPlain() == 0 ? reads.getIfLocal(key) : getIfLocalAndUnchanged(key);
  }

  private @Nullable V getIfLocalAndUnchanged(K key) {
    Transaction transaction = engine.transactions.current();
    return (transaction != null && transaction.hasChanges() ? reads() : reads).getIfLocal(key);
  }

  ReadPath<K, V> reads() {
    PendingChanges<K, V> pending = pending();
    return pending == null ? reads : reads.within(pending);
  }

  BulkReader<K, V> bulkReads() {
    PendingChanges<K, V> pending = pending();
    return pending == null ? bulkReads : new BulkReader<>(reads.within(pending));
  }

  WritePath<K, V> writes() {
    return select(engine.writes);
  }

  WritePath<K, V> asyncWrites() {
    return select(engine.asyncWrites);
  }

  private WritePath<K, V> select(WritePath<K, V> writes) {
    PendingChanges<K, V> pending = pending();
    return pending == null ? writes : writes.within(pending);
  }

  Updater<K, V> updater() {
    PendingChanges<K, V> pending = pending();
    return pending == null
        ? engine.updater
        : new TransactionalUpdater<>(
            pending, engine.updater, reads.within(pending), engine.writes.within(pending));
  }

  TransactionAccess.Part<K, V> partOf(TransactionAccess transaction) {
    return new AdapterPart<>(((Transaction) transaction).partIn(engine.participant), reads);
  }

  private @Nullable PendingChanges<K, V> pending() {
    Transaction transaction = followsTransactions ? engine.transactions.current() : null;
    return transaction == null ? null : transaction.partIn(engine.participant);
  }
}
