package io.tieredcache.jcache.internal.entry;

import io.tieredcache.StoreException;
import io.tieredcache.adapter.Decision;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.EntryAccess.Isolation;
import io.tieredcache.adapter.Update;
import io.tieredcache.jcache.internal.spec.Specification;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Prolongs entries that are read, without a Redis write for each hit. A hit moves the shared expiry
 * only once a sixteenth of the lifetime has passed, and does not wait for that. So an entry can
 * expire that much early, but never late.
 */
public final class AccessRecorder<K, V> {
  private static final int STEPS = 16;

  private final EntryAccess<K, V> access;
  private final Expiry expiry;
  private final Set<K> underWay = ConcurrentHashMap.newKeySet();

  public AccessRecorder(EntryAccess<K, V> access, Expiry expiry) {
    this.access = access;
    this.expiry = expiry;
  }

  boolean isNeeded() {
    return expiry.mayChangeOnAccess;
  }

  void note(K key) {
    Duration life = expiry.forAccess();
    if (life == null) {
      return;
    }
    long wanted = life.toMillis();
    long left = access.remainingLife(key).toMillis();
    boolean due = left < wanted - wanted / STEPS;
    if (left == 0 || left > wanted || (due && !moveSoon(key, life))) {
      moveNow(key, life);
    }
  }

  /** Returns false if the entry has just left L1. */
  private boolean moveSoon(K key, Duration life) {
    K copy = access.copyOfKey(key); // The caller may change its key meanwhile.

    if (!underWay.add(copy)) {
      return true;
    }
    CompletableFuture<Boolean> moved = access.touch(key, life);
    moved.whenComplete((result, failure) -> underWay.remove(copy));
    return moved.getNow(true);
  }

  /** Waits for Redis, because the expiry comes nearer or L1 has no room for the entry. */
  private void moveNow(K key, Duration life) {
    try {
      access.update(key, Isolation.LOCAL_FIRST, new Move<K, V>(life));
    } catch (StoreException e) {
      Specification.log.debug("An access was not recorded; the read stands", e);
    }
  }

  private record Move<K, V>(Duration life) implements Decision<K, V> {
    @Override
    public Update<V> apply(@Nullable V value) {
      return Update.touch(life);
    }

    @Override
    public IfMissing ifMissing() {
      return IfMissing.SKIP;
    }
  }
}
