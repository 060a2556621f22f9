package io.tieredcache.jcache;

import io.tieredcache.StoreException;
import io.tieredcache.adapter.Decision;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.EntryAccess.Isolation;
import io.tieredcache.adapter.Update;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Access expiry without a Redis write per hit. A hit moves the shared deadline only once a
 * sixteenth of the lifetime has passed, and does not wait for that. So an entry can expire that
 * much early, but never late.
 */
final class Accesses<K, V> {
  private static final int STEPS = 16;

  private final EntryAccess<K, V> access;
  private final Expiry expiry;
  private final Set<Touch> underWay = ConcurrentHashMap.newKeySet();

  Accesses(EntryAccess<K, V> access, Expiry expiry) {
    this.access = access;
    this.expiry = expiry;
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
    Touch touch = new Touch(key, key.hashCode());
    if (!underWay.add(touch)) {
      return true;
    }
    CompletableFuture<Boolean> moved = access.touch(key, life);
    moved.whenComplete((result, failure) -> underWay.remove(touch));
    return moved.getNow(true);
  }

  /** For a deadline that comes nearer, or an entry that L1 has no room for. */
  private void moveNow(K key, Duration life) {
    try {
      access.update(key, Isolation.LOCAL_FIRST, new Move<K, V>(life));
    } catch (StoreException e) {
      Calls.log.debug("An access was not recorded; the read stands", e);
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

  /** Keeps its hash code if the caller changes the key meanwhile. */
  private record Touch(Object key, int hash) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Touch touch && hash == touch.hash && key.equals(touch.key);
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }
}
