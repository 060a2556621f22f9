package io.tieredcache.internal.write;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Name;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.runtime.Scheduler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a put on another node from costing the readers of a hot key a miss. The replaced entry goes
 * on answering while its new value is read from L2, which takes a round trip.
 *
 * <p>The change cancels the key's slot as always, so no other read that predates it is installed. A
 * refill only ever swaps the very entry that it watches. Any other kind of change removes that
 * entry, and so voids the refill. If further puts overtake the reply, its value is still newer than
 * the entry, so it answers in turn while the key is read again.
 */
public final class Refiller {

  private static final int MAX_REFILLS = 1_000;

  private final L2 l2;
  private final Scheduler scheduler;

  // Guarded by this.
  private final Map<Name, Refill<?, ?>> running = new HashMap<>();
  private List<Refill<?, ?>> unsent = new ArrayList<>();

  public Refiller(L2 l2, Scheduler scheduler) {
    this.l2 = l2;
    this.scheduler = scheduler;
  }

  /** Lets a key's new entry count as read. */
  static void passOnHits(@Nullable Entry<?> from, @Nullable Entry<?> to) {
    if (from != null && to != null) {
      to.succeed(from);
    }
  }

  /**
   * Refills the entry of a key that has been overwritten, or drops it if it is large or nobody has
   * read it.
   */
  synchronized <K, V> void refill(LocalCache<K, V> cache, CacheKey<K> key, Place put) {
    cache.l1.cancelSlotForPut(key.instance(), put, false);
    Entry<V> replaced = cache.l1.findValue(key.instance());
    if (replaced == null || replaced.isLarge || !keepsAnswering(cache, key, replaced)) {
      cache.l1.cancelSlotForPut(key.instance(), put, true); // This also ends a "not found".
    }
  }

  private <K, V> boolean keepsAnswering(
      LocalCache<K, V> cache, CacheKey<K> key, Entry<V> replaced) {
    Name name = new Name(cache.name, key.text());
    Refill<?, ?> earlier = running.get(name);
    if (earlier != null && earlier.replaced == replaced) {
      earlier.isOvertaken = true;
      return true;
    }
    if (replaced.hits() == 0 || running.size() >= MAX_REFILLS) {
      return false;
    }
    Refill<K, V> refill = new Refill<>(name, cache, key, replaced);
    running.put(name, refill);
    unsent.add(refill);
    return true;
  }

  /** Drops every replaced entry that still answers. */
  public synchronized void dropAll() {
    if (!running.isEmpty()) {
      running.values().forEach(refill -> refill.swapFor(null));
      running.clear();
      unsent.clear();
    }
  }

  /** Sends the reads that are due. The caller must hold no lock. */
  public void send() {
    List<Refill<?, ?>> batch;
    List<Command> gets;
    synchronized (this) {
      if (unsent.isEmpty()) {
        return;
      }
      batch = unsent;
      unsent = new ArrayList<>();
      gets = new ArrayList<>(batch.size());
      batch.forEach(refill -> gets.add(refill.beginRead()));
    }
    long sentAt = scheduler.clock().now();
    l2.execute(gets)
        .thenAcceptAsync(
            replies -> {
              for (int i = 0; i < batch.size(); i++) {
                batch.get(i).complete(replies.get(i), sentAt);
              }
              send();
            },
            scheduler.steps());
  }

  private final class Refill<K, V> {
    private final Name name;
    private final LocalCache<K, V> cache;
    private final CacheKey<K> key;

    // Guarded by the refiller.
    Entry<?> replaced;
    boolean isOvertaken;

    Refill(Name name, LocalCache<K, V> cache, CacheKey<K> key, Entry<V> replaced) {
      this.name = name;
      this.cache = cache;
      this.key = key;
      this.replaced = replaced;
    }

    Command beginRead() {
      isOvertaken = false;

      return new Command.Get(cache.name, key.text());
    }

    void complete(Reply reply, long sentAt) {
      Entry<V> found = freshEntryOf(reply, sentAt);
      synchronized (Refiller.this) {
        if (running.get(name) != this) {
          return;
        }
        if (swapFor(found) && isOvertaken) {
          unsent.add(this);
        } else {
          running.remove(name);
        }
      }
    }

    /** Returns whether L1 now holds the given entry in place of the replaced one. */
    @CanIgnoreReturnValue
    boolean swapFor(@Nullable Entry<V> entry) {
      passOnHits(replaced, entry);
      boolean swapped = cache.l1.swap(key.instance(), replaced, entry);
      if (entry == null || scheduler.clock().now() >= replaced.refreshAt) {
        cache.l1.cancelSlot(key.instance()); // A read may hold the replaced entry as its backup.
      }
      if (!swapped || entry == null) {
        return false;
      }
      replaced = entry;
      return true;
    }

    private @Nullable Entry<V> freshEntryOf(Reply reply, long sentAt) {
      try {
        var found = cache.values.read(key, reply, sentAt);
        Entry<V> entry = found == null ? null : found.entry();
        return entry != null && entry.hasValue() && sentAt < entry.deadline ? entry : null;
      } catch (RuntimeException | Error fromWeigher) {
        return null; // The key's next reader meets the same exception.
      }
    }
  }
}
