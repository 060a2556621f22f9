package io.tieredcache.jcache;

import static java.util.Objects.requireNonNull;
import static javax.cache.event.EventType.CREATED;
import static javax.cache.event.EventType.EXPIRED;
import static javax.cache.event.EventType.REMOVED;
import static javax.cache.event.EventType.UPDATED;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.tieredcache.CacheEvent;
import io.tieredcache.CacheListener;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.cache.configuration.CacheEntryListenerConfiguration;
import javax.cache.event.EventType;
import org.jspecify.annotations.Nullable;

/**
 * A cache's listeners. This node's calls announce their own changes, with both values; other nodes'
 * changes come from the engine, with none.
 */
final class Events<K, V> implements CacheListener<K> {
  private final JCache<K, V> cache;
  private final String subject;
  private final List<Subscription<K, V>> subscriptions = new CopyOnWriteArrayList<>();
  private final AtomicBoolean listening = new AtomicBoolean();
  private final Courier courier;
  private final KnownEntries<K, V> known;

  /** By hash code, since the caller may change a key afterwards. */
  private final LoadingCache<Integer, Lock> locks =
      Caffeine.newBuilder().weakValues().executor(Runnable::run).build(hash -> new ReentrantLock());

  Events(JCache<K, V> cache, String subject) {
    this.cache = cache;
    this.subject = subject;
    courier = new Courier(subject, cache.getCacheManager().getClassLoader());
    known =
        new KnownEntries<>(
            cache, courier, (key, value) -> tellAll(each -> each.tell(EXPIRED, key, value, null)));
  }

  void add(CacheEntryListenerConfiguration<K, V> configuration) {
    subscriptions.add(new Subscription<>(cache, configuration));
  }

  /** Listens to the engine only once somebody cares, since that costs each change an event. */
  void listenIfHeard() {
    if (isHeard() && !listening.getAndSet(true)) {
      cache.access.addListener(this, courier::post);
    }
  }

  void remove(CacheEntryListenerConfiguration<K, V> configuration) {
    for (Subscription<K, V> subscription : List.copyOf(subscriptions)) {
      if (subscription.configuration.equals(configuration)) {
        subscriptions.remove(subscription);
        subscription.close();
      }
    }
    if (!isHeard()) {
      courier.post(known::clear);
    }
  }

  boolean isHeard() {
    return !subscriptions.isEmpty();
  }

  /** Runs a change and its announcement, so that a key's events keep the order of its changes. */
  <T> T inOrder(K key, Supplier<T> change) {
    if (!isHeard()) {
      return change.get();
    }
    Lock lock = locks.get(key.hashCode());
    lock.lock();
    try {
      return change.get();
    } finally {
      lock.unlock();
    }
  }

  /**
   * Announces this node's own change, and throws what a synchronous listener threw.
   *
   * @param key a copy, since it outlives the call
   */
  void announce(EventType type, K key, @Nullable V before, @Nullable V after) {
    List<Subscription<K, V>> present = List.copyOf(subscriptions);
    courier.post(
        () -> {
          remember(type, key, after);
          for (Subscription<K, V> each : present) {
            if (!each.configuration.isSynchronous()) {
              courier.shielded(() -> each.tell(type, key, before, after));
            }
          }
        });
    Calls.forEach(
        present,
        each -> {
          if (each.configuration.isSynchronous()) {
            each.tell(type, key, before, after);
          }
        });
  }

  @Override
  public void onChange(CacheEvent<K> event) {
    boolean announcedByCall =
        !event.remote() && event.key() != null && event.kind() != CacheEvent.Kind.EXPIRED;
    if (isHeard() && !announcedByCall) {
      relay(event);
    }
  }

  private void relay(CacheEvent<K> event) {
    K key = event.key();
    switch (event.kind()) {
      case CREATED -> relay(CREATED, requireNonNull(key), true);
      case UPDATED -> relay(UPDATED, requireNonNull(key), true);
      case PUT -> relay(known.contains(requireNonNull(key)) ? UPDATED : CREATED, key, false);
      case INVALIDATED -> relay(REMOVED, requireNonNull(key), true);
      case EXPIRED -> known.check(requireNonNull(key));
      case CLEARED -> known.clear();
      case MISSED -> Calls.log.warn("Listeners of {} have missed other nodes' changes", subject);
    }
  }

  /** An uncertain type gives way to the other, for a listener that hears only that. */
  private void relay(EventType type, K key, boolean certain) {
    V value = type == REMOVED ? null : cache.tiered.getIfPresent(key);
    remember(type, key, value);
    EventType other = type == CREATED ? UPDATED : CREATED;
    tellAll(each -> each.tell(certain || each.hears(type) ? type : other, key, null, value));
  }

  private void remember(EventType type, K key, @Nullable V value) {
    if (type == REMOVED) {
      known.remove(key);
      return;
    }
    if (type == CREATED) {
      known.expire(key);
    }
    List<Subscription<K, V>> watchers =
        subscriptions.stream().filter(each -> each.hears(EXPIRED)).toList();
    if (watchers.isEmpty()) {
      known.add(key);
    } else {
      boolean wanted = watchers.stream().anyMatch(each -> each.configuration.isOldValueRequired());
      known.watch(key, wanted ? value : null);
    }
  }

  private void tellAll(Consumer<Subscription<K, V>> delivery) {
    subscriptions.forEach(each -> courier.shielded(() -> delivery.accept(each)));
  }

  void close() {
    courier.close();
    subscriptions.forEach(Subscription::close);
    subscriptions.clear();
  }
}
