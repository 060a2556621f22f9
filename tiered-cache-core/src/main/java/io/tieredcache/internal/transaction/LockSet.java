package io.tieredcache.internal.transaction;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.write.WritePath;
import io.tieredcache.spi.Change.Kind;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one cache that a transaction has changed, and its locks on them. Until the commit the
 * cached values are still the committed ones, so the keys are locked only around it.
 */
final class LockSet<K> {
  /** The first lock on some keys, or with null on the whole cache. */
  private record Request<K>(@Nullable List<K> keys, CompletableFuture<Void> answered) {}

  private final WritePath<K, ?> writes;
  private final long owner;
  private final Set<K> keys = new HashSet<>();
  private final List<K> notYetLocked = new ArrayList<>();
  private final List<Request<K>> requests = new ArrayList<>();
  private boolean cleared;
  private boolean cacheLocked;
  private boolean locking;

  /** Requests can overtake each other, so the unlock waits for the answers to all locks. */
  private CompletableFuture<Void> answered = Futures.done();

  LockSet(WritePath<K, ?> writes, long owner) {
    this.writes = writes;
    this.owner = owner;
  }

  boolean covers(K key) {
    return cleared || keys.contains(key);
  }

  boolean coversAll() {
    return cleared;
  }

  int size() {
    return keys.size();
  }

  /** Returns a key to name in a failure, or null if the cache is cleared. */
  @Nullable K sample() {
    return cleared || keys.isEmpty() ? null : keys.iterator().next();
  }

  void add(K key) {
    if (!cleared && keys.add(key)) {
      notYetLocked.add(key);
    }
  }

  /** Covers all keys. Only those that are locked already need an unlock of their own. */
  void addAll() {
    cleared = true;
    notYetLocked.forEach(keys::remove);
    notYetLocked.clear();
  }

  /** Completes once this node's earlier changes of what is not locked yet have ended. */
  CompletableFuture<Void> awaitTurn() {
    return writes.awaitTurn(cleared && !cacheLocked ? null : List.copyOf(notYetLocked));
  }

  /**
   * Locks what is not locked yet, once its turn has come. The future does not fail, since the
   * commit goes ahead anyway.
   */
  CompletableFuture<Void> lock(CompletableFuture<Void> turn) {
    locking = true;
    if (cleared && !cacheLocked) {
      cacheLocked = true;
      requests.add(new Request<>(null, sendLock(null, turn)));
    } else if (!notYetLocked.isEmpty()) {
      List<K> locked = List.copyOf(notYetLocked);
      requests.add(new Request<>(locked, sendLock(locked, turn)));
      notYetLocked.clear();
    }
    return answered;
  }

  /** Leaves out the keys that still wait for their turn. */
  void renew() {
    List<K> held = new ArrayList<>();
    for (Request<K> request : requests) {
      if (request.answered.isDone()) {
        if (request.keys == null) {
          sendLock(null, Futures.done());
          return;
        }
        held.addAll(request.keys);
      }
    }
    if (!held.isEmpty()) {
      sendLock(held, Futures.done());
    }
  }

  @CanIgnoreReturnValue
  private CompletableFuture<Void> sendLock(
      @Nullable Collection<K> locked, CompletableFuture<Void> turn) {
    CompletableFuture<Void> sent =
        turn.thenCompose(
            come -> writes.changeLockAtOnce(Kind.LOCK, locked, owner, Command.LOCK_MILLIS));
    answered = CompletableFuture.allOf(answered, sent.exceptionally(failure -> null));
    return sent;
  }

  /** Invalidates the keys, and gives up the locks if there are any. */
  CompletableFuture<Void> unlock(Executor steps) {
    return answered.isDone() ? sendUnlock() : answered.thenComposeAsync(all -> sendUnlock(), steps);
  }

  private CompletableFuture<Void> sendUnlock() {
    return CompletableFuture.allOf(sendUnlock(keys), cleared ? sendUnlock(null) : Futures.done());
  }

  private CompletableFuture<Void> sendUnlock(@Nullable Collection<K> locked) {
    return catching(
        () ->
            locking
                ? writes.changeLockAtOnce(Kind.UNLOCK, locked, owner, 0)
                : writes.changeLock(Kind.UNLOCK, locked, owner, 0));
  }

  /** A closed cache throws at once. */
  static CompletableFuture<Void> catching(Supplier<CompletableFuture<Void>> change) {
    return Futures.done().thenCompose(none -> change.get());
  }
}
