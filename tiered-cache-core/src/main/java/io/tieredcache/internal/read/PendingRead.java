package io.tieredcache.internal.read;

import static java.util.Objects.requireNonNull;

import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.cache.BlockingCaller;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Caller;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.origin.LoadPermit;
import io.tieredcache.internal.runtime.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The read of one key, from its reservation to its result. Other reads of the key may join it. The
 * steps that use its plain fields run one after another.
 */
final class PendingRead<K, V> {
  final CacheKey<K> key;
  final Caller caller;
  final CompletableFuture<ReadResult<V>> result = new CompletableFuture<>();
  LocalTier<K, V>.@Nullable Slot slot;

  /** The newest value known, in case the load fails or need not be waited for. */
  @Nullable Entry<V> backup;

  /** When the backup stopped being fresh. */
  long backupSince;

  /** How often the entry that this read replaces was hit. */
  int hits;

  /** L2's latest reply. It is null while the read waits for a permit without its lease. */
  @Nullable Reply reply;

  /** Whether a plain get has missed, so that the next command must ask for the lease. */
  boolean needsLease;

  /** Whether to ask for the lease even on a record that L2 takes for usable. */
  boolean forceLease;

  boolean sawUnreadable;

  /** Whether it has waited for another read, so that any which it joins next began after it. */
  boolean hasJoined;

  /** When it reserved its key. */
  Fence since = Fence.NONE;

  /** When its query began. */
  Fence queriedAt = Fence.NONE;

  /** The tags that a call gave the key's latest entry, which a load keeps unless it has its own. */
  List<String> givenTags = List.of();

  /** Whether to load without the lease, and so without storing the result. */
  boolean loadsAlone;

  /** Null outside a transaction. */
  @Nullable Overlay<K, V> overlay;

  /** Whether its caller has asked to replace the key's value. */
  boolean isReload;

  /** Whether its key or a tag was locked when it loaded. */
  boolean loadedUnderLock;

  /** Whether a refresh tries the key again in a smaller query, whatever its back-off. */
  boolean isRetry;

  /** The last lease of another node that this read has waited for. */
  long awaitedLease;

  /** How many such leases it has counted as loads, and the store's time at the last of them. */
  int leasesMet;

  long leaseCountedAt;

  /** How often it has asked again without a pause, having met another's lease. */
  int immediateRetries;

  /** The permit under which its loader runs, once it has one. */
  volatile @Nullable LoadPermit permit;

  /** Null unless the read is traced or logged. */
  @Nullable ReadTrace trace;

  private final AtomicBoolean completed = new AtomicBoolean();
  private volatile boolean joinedByLoader;
  private volatile @Nullable Runnable onJoin;

  PendingRead(CacheKey<K> key, Caller caller) {
    this.key = key;
    this.caller = caller;
  }

  LocalTier<K, V>.Slot slot() {
    return requireNonNull(slot);
  }

  /** Returns whether the read's transaction has replaced an entry of L1 or L2. */
  boolean mustIgnore(Entry<V> entry) {
    return overlay != null && overlay.hides(key.instance(), entry);
  }

  /** Returns the lease that this read holds, or 0. */
  long lease() {
    Reply last = reply;
    return last == null ? 0 : last.lease();
  }

  /** Returns whether this read cannot end before the other caller returns. */
  boolean dependsOn(Caller other) {
    LoadPermit loading = permit;
    return other.isBlocking()
        && ((caller instanceof BlockingCaller blocked && other.scope().contains(blocked))
            || (loading != null && other.scope().contains(loading)));
  }

  /** Notes that another read now waits for this one. */
  void joinedBy(Caller other) {
    if (other.enclosingLoad() != null) {
      joinedByLoader = true;
    }
    Runnable action = onJoin;
    if (action != null) {
      action.run();
    }
  }

  /** Returns whether the loader of some other load waits for this read. */
  boolean isAwaitedByLoader() {
    return joinedByLoader || caller.enclosingLoad() != null;
  }

  /** Runs an action whenever a read joins, and at once if a loader is waiting already. */
  void onJoin(Runnable action) {
    onJoin = action;
    if (isAwaitedByLoader()) {
      action.run();
    }
  }

  /** Ends the read, unless it has ended. Nobody can join it once it has its result. */
  void complete(ReadResult<V> outcome) {
    complete(outcome, null);
  }

  /** Also installs an entry in L1, unless a change has cancelled the slot. */
  void complete(ReadResult<V> outcome, @Nullable Entry<V> toInstall) {
    if (completed.getAndSet(true)) {
      return;
    }
    if (slot != null) {
      slot.resign(this);
      slot.release(toInstall);
    }
    if (trace != null) {
      trace.completed(this, outcome);
    }
    result.complete(outcome);
  }

  /** Reads mostly end in order, so waiting for the last one first spares a callback on each. */
  static <K, V> CompletableFuture<?> allCompleted(List<PendingRead<K, V>> reads) {
    if (reads.size() == 1) {
      return reads.get(0).result;
    }
    return reads
        .get(reads.size() - 1)
        .result
        .thenCompose(
            last ->
                Futures.all(
                    reads.stream()
                        .map(read -> read.result)
                        .filter(result -> !result.isDone())
                        .toList()));
  }
}
