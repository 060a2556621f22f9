package io.tieredcache.internal.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.TransactionAccess;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Tokens;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What one transaction does to the caches, held back until it commits. An asynchronous load may end
 * on another thread, so its monitor guards it and all its parts. Nothing waits under that monitor.
 */
public final class Transaction implements TransactionAccess {
  private static final long RENEWAL_MILLIS = Command.LOCK_MILLIS / 3;

  /** A commit that never reports its end must not keep its keys uncached for good. */
  private static final int MAX_RENEWALS = 60;

  /** Names this transaction in its locks. */
  final long owner = Tokens.next();

  final PendingTags tags = new PendingTags();

  private final TransactionRegistry registry;
  private final Fence fence;
  private final Map<Participant<?, ?>, PendingChanges<?, ?>> parts = new LinkedHashMap<>();

  /** Null while the transaction is open. */
  private volatile @Nullable Outcome outcome;

  private boolean hasChanges;
  private boolean locking;

  Transaction(TransactionRegistry registry, Fence fence) {
    this.registry = registry;
    this.fence = fence;
  }

  @Override
  public Fence fence() {
    return fence;
  }

  boolean isOpen() {
    return outcome == null;
  }

  boolean hasCommitted() {
    return outcome == Outcome.COMMITTED;
  }

  /** Returns what the transaction holds back of a cache, which is nothing once it has ended. */
  @SuppressWarnings("unchecked") // Each part has the type arguments of its key.
  public synchronized <K, V> PendingChanges<K, V> partIn(Participant<K, V> cache) {
    return isOpen()
        ? (PendingChanges<K, V>)
            parts.computeIfAbsent(cache, first -> new PendingChanges<>(this, cache))
        : new PendingChanges<>(this, cache);
  }

  @Override
  public synchronized boolean hasChangedTags() {
    return tags.latest() != 0 && isOpen();
  }

  public synchronized boolean hasChanges() {
    return hasChanges && isOpen();
  }

  /**
   * Notes that a part has taken changes. A flush may make some while the database commits, and the
   * future then waits for their locks.
   */
  synchronized CompletableFuture<Void> onChanges(PendingChanges<?, ?> part) {
    if (!hasChanges) {
      hasChanges = true;
      registry.writers.incrementAndGet();
      if (locking) {
        renewLocksLater(MAX_RENEWALS);
      }
    }
    return locking ? handedOver(part.lock(part.awaitTurn())) : Futures.done();
  }

  private CompletableFuture<Void> handedOver(CompletableFuture<Void> locked) {
    return locked.thenCompose(all -> registry.node.feed().awaitHandOver());
  }

  @Override
  public synchronized void dropValues() {
    parts.values().forEach(PendingChanges::dropValues);
  }

  @Override
  public synchronized CompletableFuture<Void> lock() {
    if (hasChanges && !locking) {
      renewLocksLater(MAX_RENEWALS);
    }
    locking = true;
    // An earlier update may need a tag, or wait for another commit, so no lock is taken before all
    // caches are ready. Otherwise the two could wait for each other.
    CompletableFuture<Void> turn =
        Futures.all(parts.values().stream().map(PendingChanges::awaitTurn).toList());
    CompletableFuture<Void> locked =
        Futures.all(parts.values().stream().map(part -> part.lock(turn)).toList());
    return hasChanges ? handedOver(locked) : locked;
  }

  private void renewLocksLater(int renewals) {
    registry.node.scheduler().clock().after(RENEWAL_MILLIS, () -> renewLocks(renewals));
  }

  private synchronized void renewLocks(int renewals) {
    if (isOpen() && renewals > 0) {
      parts.values().forEach(PendingChanges::renewLocks);
      renewLocksLater(renewals - 1);
    }
  }

  @Override
  public CompletableFuture<List<Failure>> finish(Outcome end) {
    List<CompletableFuture<@Nullable Failure>> applied = new ArrayList<>();
    List<Commit<?, ?>> commits;
    synchronized (this) {
      if (!isOpen()) {
        return completedFuture(List.of());
      }
      outcome = end;
      if (end != Outcome.COMMITTED) {
        dropValues();
      }
      commits = parts.values().stream().<Commit<?, ?>>map(PendingChanges::drain).toList();
      parts.clear();
      if (hasChanges) {
        registry.writers.decrementAndGet();
      }
      if (end == Outcome.ROLLED_BACK && !locking) {
        return completedFuture(List.of());
      }
    }
    commits.forEach(commit -> applied.add(commit.apply()));
    return Futures.all(applied)
        .thenApply(
            all -> applied.stream().map(CompletableFuture::join).filter(Objects::nonNull).toList());
  }
}
