package io.tieredcache.internal.l1;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The moments at which the latest tags have changed. A load may have hundreds of tags, and a wrong
 * yes for any one of them would keep it out of the cache. So tags share no cells, with keys or with
 * each other, and the answer is exact until more tags have changed than it keeps.
 */
final class RecentTagChanges {
  static final int MAX_TAGS = 1 << 16;

  private final AtomicLong counter;

  /** Spares most questions the lock. */
  private volatile long lastChangeAt;

  // Guarded by this. The map is by the tags' hashes, and has the oldest change first.
  private final Map<Long, Long> changedAt = new LinkedHashMap<>();
  private long forgottenUpTo;

  RecentTagChanges(AtomicLong counter) {
    this.counter = counter;
  }

  synchronized void record(String tag) {
    long now = counter.incrementAndGet();
    Long hash = hashOf(tag);
    changedAt.remove(hash);
    changedAt.put(hash, now);
    if (changedAt.size() > MAX_TAGS) {
      Iterator<Long> oldest = changedAt.values().iterator();
      forgottenUpTo = oldest.next();
      oldest.remove();
    }
    lastChangeAt = now;
  }

  boolean anyChangedAfter(long mark) {
    return lastChangeAt > mark;
  }

  boolean mayHaveChanged(String tag, long mark) {
    if (!anyChangedAfter(mark)) {
      return false;
    }
    synchronized (this) {
      return changedAt.getOrDefault(hashOf(tag), forgottenUpTo) > mark;
    }
  }

  private static Long hashOf(String tag) {
    return Hashing.farmHashFingerprint64().hashString(tag, UTF_8).asLong();
  }
}
