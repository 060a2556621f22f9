package io.tieredcache.internal.l1;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Name;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.spi.Change;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The locks that this node has heard of. A node that cannot ask Redis keeps its loads in L1 alone,
 * and must not do that for a locked key: if the owner dies after its commit, no change follows.
 */
public final class KnownLocks {
  private static final int MAX_LOCKS = 100_000;

  /** Counts the locks on each name, since the change log does not tell their owners apart. */
  private final Map<Name, Integer> counts;

  private final Clock clock;
  private volatile long tagUnlockedAt = Long.MIN_VALUE;

  KnownLocks(Clock clock) {
    this.clock = clock;
    counts =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .ticker(clock::nanos)
            .maximumSize(MAX_LOCKS)
            .expireAfterWrite(Duration.ofMillis(Command.LOCK_MILLIS))
            .<Name, Integer>build()
            .asMap();
  }

  void note(Change change) {
    if (change.kind() == Change.Kind.LOCK) {
      counts.merge(new Name(change.cache(), change.key()), 1, Integer::sum);
    } else if (change.kind() == Change.Kind.UNLOCK) {
      if (change.cache().equals(Change.TAG_CACHE)) {
        tagUnlockedAt = clock.now();
      }
      counts.computeIfPresent(
          new Name(change.cache(), change.key()), (name, count) -> count == 1 ? null : count - 1);
    }
  }

  /** Returns whether the lock of any tag has ended since a time on the node's clock. */
  public boolean anyTagUnlockedSince(long time) {
    return tagUnlockedAt >= time;
  }

  /** Returns whether the key, its cache or a tag of its entry is locked, as far as is known. */
  public boolean cover(String cache, String key, @Nullable Entry<?> entry) {
    EntryTags tags = entry == null ? null : entry.tags;
    return cover(cache, key)
        || (tags != null && tags.names().stream().anyMatch(tag -> cover(Change.TAG_CACHE, tag)));
  }

  private boolean cover(String cache, String key) {
    return counts.containsKey(new Name(cache, key)) || counts.containsKey(new Name(cache, null));
  }
}
