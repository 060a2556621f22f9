package io.tieredcache.jcache;

import io.tieredcache.StoreException;
import io.tieredcache.spi.CacheAccess;
import io.tieredcache.spi.CacheAccess.Isolation;
import io.tieredcache.spi.Update;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Access expiry without a Redis write per hit. A hit moves the shared deadline only once a
 * sixteenth of the lifetime has passed, and does not wait for that. So an entry can expire that
 * much early, but never late.
 */
final class Accesses<K, V> {
  private static final int STEPS = 16;

  private final CacheAccess<K, V> access;
  private final Expiry expiry;
  private final Set<Touch> underWay = ConcurrentHashMap.newKeySet();

  Accesses(CacheAccess<K, V> access, Expiry expiry) {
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
    if (left == 0 || left > wanted) {
      moveNow(key, life, left == 0 ? Isolation.SHARED : Isolation.LOCAL_FIRST);
    } else if (left < wanted - wanted / STEPS) {
      Touch touch = new Touch(key, key.hashCode());
      if (underWay.add(touch)) {
        access.touch(key, life).whenComplete((moved, failure) -> underWay.remove(touch));
      }
    }
  }

  /** For a deadline that comes nearer, or an entry that L1 has no room for. */
  private void moveNow(K key, Duration life, Isolation isolation) {
    try {
      access.update(key, isolation, value -> Update.touch(life));
    } catch (StoreException e) {
      Calls.log.debug("An access was not recorded; the read stands", e);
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
