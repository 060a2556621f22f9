package io.tieredcache.internal.write;

import static java.util.Objects.requireNonNull;

import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Name;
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
 * <p>The change cancels the key's slot as always, so nothing that predates it is installed. A
 * refill that finds no value drops the entry, and {@link #dropAll} ends all refills at once.
 */
public final class Refiller {
  /** An entry that was read less often would probably change again before its next read. */
  private static final int MIN_HITS = 2;

  private static final int MAX_REFILLS = 1_000;

  /** How often a key is read if further puts keep overtaking the reply. */
  private static final int ATTEMPTS = 3;

  private final L2 l2;
  private final Scheduler scheduler;

  // Guarded by this.
  private final Map<Name, Refill<?, ?>> running = new HashMap<>();
  private List<Refill<?, ?>> unsent = new ArrayList<>();

  public Refiller(L2 l2, Scheduler scheduler) {
    this.l2 = l2;
    this.scheduler = scheduler;
  }

  /** Refills the entry of a key that has been overwritten, or drops it if that does not pay. */
  synchronized <K, V> void refill(LocalCache<K, V> cache, CacheKey<K> key) {
    Entry<V> replaced = cache.l1.cancelSlot(key.instance());
    Name name = new Name(cache.name, key.text());
    Refill<?, ?> earlier = running.get(name);
    if (earlier != null && earlier.replaced == replaced) {
      return;
    }
    if (earlier != null
        || replaced == null
        || replaced.hits() < MIN_HITS
        || running.size() == MAX_REFILLS) {
      cache.l1.drop(key.instance());
    } else {
      Refill<K, V> refill = new Refill<>(name, cache, key, replaced);
      running.put(name, refill);
      enqueue(refill);
    }
  }

  /** Drops every replaced entry that still answers. */
  public synchronized void dropAll() {
    if (!running.isEmpty()) {
      running.values().forEach(Refill::drop);
      running.clear();
      unsent.clear();
    }
  }

  private void enqueue(Refill<?, ?> refill) {
    unsent.add(refill);
    if (unsent.size() == 1) {
      scheduler.steps().execute(this::send);
    }
  }

  private void send() {
    List<Refill<?, ?>> batch = reserveUnsent();
    long sentAt = scheduler.clock().now();
    l2.execute(batch.stream().map(Refill::command).toList())
        .thenAcceptAsync(
            replies -> {
              for (int i = 0; i < batch.size(); i++) {
                batch.get(i).complete(replies.get(i), sentAt);
              }
            },
            scheduler.steps());
  }

  private synchronized List<Refill<?, ?>> reserveUnsent() {
    List<Refill<?, ?>> batch = unsent;
    unsent = new ArrayList<>();
    batch.forEach(Refill::reserve);
    return batch;
  }

  private final class Refill<K, V> {
    final Name name;
    final LocalCache<K, V> cache;
    final CacheKey<K> key;
    final Entry<V> replaced;
    private LocalTier<K, V>.@Nullable Slot slot;
    private int attempts;

    Refill(Name name, LocalCache<K, V> cache, CacheKey<K> key, Entry<V> replaced) {
      this.name = name;
      this.cache = cache;
      this.key = key;
      this.replaced = replaced;
    }

    void reserve() {
      slot = cache.l1.reserve(key.instance());
      attempts++;
    }

    Command command() {
      return new Command.Get(cache.name, key.text());
    }

    void complete(Reply reply, long sentAt) {
      LocalTier<K, V>.Slot reserved = requireNonNull(slot);
      Entry<V> found = reserved.isLive() ? freshEntryOf(reply, sentAt) : null;
      synchronized (Refiller.this) {
        boolean installed = found != null && reserved.replace(found);
        boolean overtaken = !installed && !reserved.isLive();
        reserved.release();
        if (running.get(name) != this) {
          return;
        }
        if (overtaken
            && attempts < ATTEMPTS
            && reply.isDone()
            && cache.l1.findValue(key.instance()) == replaced) {
          enqueue(this);
          return;
        }
        running.remove(name);
        if (!installed) {
          drop();
        }
      }
    }

    private @Nullable Entry<V> freshEntryOf(Reply reply, long sentAt) {
      try {
        var found = cache.values.read(key, reply, sentAt);
        return found != null && sentAt < found.entry().deadline ? found.entry() : null;
      } catch (RuntimeException | Error fromWeigher) {
        return null; // The key's next reader meets the same exception.
      }
    }

    /** Any other entry was installed after the change. */
    void drop() {
      Entry<V> held = cache.l1.findValue(key.instance());
      if (held == null || held == replaced) {
        cache.l1.drop(key.instance());
      }
    }
  }
}
