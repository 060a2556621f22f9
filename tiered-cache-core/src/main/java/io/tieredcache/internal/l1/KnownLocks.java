package io.tieredcache.internal.l1;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Name;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.spi.Change;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The locks that this node has heard of. A node that cannot ask Redis keeps its loads in L1 alone,
 * and must not do that for a locked key: if the owner dies after its commit, no change follows.
 */
public final class KnownLocks {
  private static final int MAX_LOCKS = 100_000;

  /** Counts the locks on each name, since the change log does not tell their owners apart. */
  private final Map<Name, Integer> keyCounts;

  private final Map<Name, Integer> tagCounts;

  private final Clock clock;
  private final AtomicLong counter;

  /** The fence of the moment at which a lock last ran out without an unlock. */
  private final AtomicLong lapsedAt = new AtomicLong();

  /** Until then, a lock that found no room here may be held. */
  private volatile long overflowUntil = Long.MIN_VALUE;

  private volatile long tagLockedUntil = Long.MIN_VALUE;
  private volatile long tagUnlockedAt = Long.MIN_VALUE;

  KnownLocks(Clock clock, AtomicLong counter) {
    this.clock = clock;
    this.counter = counter;
    keyCounts = newCounts();
    tagCounts = newCounts();
  }

  private Map<Name, Integer> newCounts() {
    return Caffeine.newBuilder()
        .executor(Runnable::run)
        .ticker(clock::nanos)
        .maximumSize(MAX_LOCKS)
        .expireAfterWrite(Duration.ofMillis(Command.LOCK_MILLIS))
        .<Name, Integer>evictionListener((name, count, cause) -> onForgotten(name, cause))
        .build()
        .asMap();
  }

  private Map<Name, Integer> countsOf(String cache) {
    return cache.equals(Change.TAG_CACHE) ? tagCounts : keyCounts;
  }

  private void onForgotten(@Nullable Name name, RemovalCause cause) {
    if (name != null && name.cache().equals(Change.TAG_CACHE)) {
      tagUnlockedAt = clock.now();
    }
    if (cause == RemovalCause.SIZE) {
      overflowUntil = clock.now() + Command.LOCK_MILLIS;
    }
    lapsedAt.accumulateAndGet(counter.incrementAndGet(), Math::max);
  }

  void note(Change change) {
    if (change.kind() == Change.Kind.LOCK) {
      if (change.cache().equals(Change.TAG_CACHE)) {
        tagLockedUntil = clock.now() + Command.LOCK_MILLIS;
      }
      countsOf(change.cache()).merge(new Name(change.cache(), change.key()), 1, Integer::sum);
    } else if (change.kind() == Change.Kind.UNLOCK) {
      if (change.cache().equals(Change.TAG_CACHE)) {
        tagUnlockedAt = clock.now();
      }
      countsOf(change.cache())
          .computeIfPresent(
              new Name(change.cache(), change.key()),
              (name, count) -> count == 1 ? null : count - 1);
    }
  }

  /** Returns whether the lock of any tag has ended since a time on the node's clock. */
  public boolean anyTagUnlockedSince(long time) {
    return tagUnlockedAt >= time;
  }

  /** Returns whether any tag may have been locked at some point since such a time. */
  public boolean anyTagLockedSince(long time) {
    return tagLockedUntil > time
        && (!tagCounts.isEmpty() || anyTagUnlockedSince(time) || clock.now() < overflowUntil);
  }

  /** Returns a fence for {@link #mayHaveCovered} alone, which costs no table of recent changes. */
  public Fence fence() {
    return new Fence(counter.get());
  }

  /**
   * Like {@link #cover}, for a value that was read after a fence. A lock that is given up is a
   * change, which fences that value, but one that runs out here is none.
   */
  public boolean mayHaveCovered(String cache, String key, @Nullable Entry<?> entry, Fence since) {
    return cover(cache, key, entry)
        || lapsedAt.get() > since.position()
        || clock.now() < overflowUntil;
  }

  /** Returns whether the key, its cache or a tag of its entry is locked, as far as is known. */
  public boolean cover(String cache, String key, @Nullable Entry<?> entry) {
    EntryTags tags = entry == null ? null : entry.tags;
    return cover(cache, key)
        || (tags != null && tags.names().stream().anyMatch(tag -> cover(Change.TAG_CACHE, tag)));
  }

  private boolean cover(String cache, String key) {
    return isLocked(new Name(cache, key)) || isLocked(new Name(cache, null));
  }

  /** Unlike a lookup, this has Caffeine report at once that the lock has run out. */
  private boolean isLocked(Name name) {
    return countsOf(name.cache()).computeIfAbsent(name, unlocked -> null) != null;
  }
}
