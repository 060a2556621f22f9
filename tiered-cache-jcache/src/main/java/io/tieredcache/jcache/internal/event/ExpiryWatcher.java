package io.tieredcache.jcache.internal.event;

import io.tieredcache.adapter.EntryAccess;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the entries that this node's listeners were told of. Redis does not announce expiry, so
 * each is looked up when its time has come. Only the event thread uses this class.
 */
final class ExpiryWatcher<K, V> {
  private static final int MAX_KEYS = 100_000;

  /** For an entry whose deadline is unknown, or whose removal may be about to be announced. */
  private static final long RECHECK_MILLIS = 1_000;

  private record Known<V>(@Nullable V value, @Nullable Future<?> timer) {}

  private final EntryAccess<K, V> access;
  private final ScheduledExecutorService thread;
  private final BiConsumer<K, @Nullable V> onExpiry;
  private final Map<K, Known<V>> entries = new LinkedHashMap<>();

  ExpiryWatcher(
      EntryAccess<K, V> access,
      ScheduledExecutorService thread,
      BiConsumer<K, @Nullable V> onExpiry) {
    this.access = access;
    this.thread = thread;
    this.onExpiry = onExpiry;
  }

  boolean contains(K key) {
    return entries.containsKey(key);
  }

  void add(K key) {
    put(key, new Known<>(null, null));
  }

  /** Adds an entry whose expiry is to be announced, with the value that the event is to carry. */
  void watch(K key, @Nullable V value) {
    schedule(key, value, millisLeft(key));
  }

  /** Announces the end of a watched entry. */
  void expire(K key) {
    Known<V> known = entries.get(key);
    remove(key);
    if (known != null && known.timer != null) {
      onExpiry.accept(key, known.value);
    }
  }

  /** Announces the end of a watched entry, unless some node has prolonged it. */
  void check(K key) {
    Known<V> known = entries.get(key);
    if (known != null && known.timer != null) {
      long left = millisLeft(key);
      if (left < 0) {
        expire(key);
      } else {
        schedule(key, known.value, left);
      }
    }
  }

  /** Returns -1 if the entry is gone. */
  private long millisLeft(K key) {
    return access.withoutStrictReads().getIfPresent(key) == null
        ? -1
        : access.remainingLife(key).toMillis();
  }

  private void schedule(K key, @Nullable V value, long left) {
    long delay = left > 0 ? left + 1 : RECHECK_MILLIS;
    put(key, new Known<>(value, thread.schedule(() -> check(key), delay, TimeUnit.MILLISECONDS)));
  }

  private void put(K key, Known<V> known) {
    remove(key);
    entries.put(key, known);
    if (entries.size() > MAX_KEYS) {
      var eldest = entries.values().iterator();
      cancel(eldest.next());
      eldest.remove();
    }
  }

  void remove(K key) {
    cancel(entries.remove(key));
  }

  void clear() {
    entries.values().forEach(this::cancel);
    entries.clear();
  }

  private void cancel(@Nullable Known<V> known) {
    if (known != null && known.timer != null) {
      known.timer.cancel(false);
    }
  }
}
