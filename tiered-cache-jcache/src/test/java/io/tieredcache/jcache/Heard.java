package io.tieredcache.jcache;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.cache.Cache;
import javax.cache.configuration.MutableCacheEntryListenerConfiguration;
import javax.cache.event.CacheEntryCreatedListener;
import javax.cache.event.CacheEntryEvent;
import javax.cache.event.CacheEntryExpiredListener;
import javax.cache.event.CacheEntryRemovedListener;
import javax.cache.event.CacheEntryUpdatedListener;

/** Notes each event as its type, key, old value and value. */
final class Heard
    implements CacheEntryCreatedListener<Object, Object>,
        CacheEntryUpdatedListener<Object, Object>,
        CacheEntryRemovedListener<Object, Object>,
        CacheEntryExpiredListener<Object, Object> {
  private final BlockingQueue<String> events = new LinkedBlockingQueue<>();

  static <K, V> Heard on(Cache<K, V> cache, boolean synchronous) {
    Heard heard = new Heard();
    cache.registerCacheEntryListener(
        new MutableCacheEntryListenerConfiguration<K, V>(() -> heard, null, true, synchronous));
    return heard;
  }

  String next() {
    try {
      return events.poll(60, SECONDS);
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  /** Returns the events before the first one of the given key. */
  List<String> before(String key) {
    List<String> taken = new ArrayList<>();
    for (String event = next(); !event.contains(" " + key + " "); event = next()) {
      taken.add(event);
    }
    return taken;
  }

  private void note(Iterable<CacheEntryEvent<?, ?>> heard) {
    for (CacheEntryEvent<?, ?> event : heard) {
      events.add(
          "%s %s %s %s"
              .formatted(
                  event.getEventType(), event.getKey(), event.getOldValue(), event.getValue()));
    }
  }

  @Override
  public void onCreated(Iterable<CacheEntryEvent<?, ?>> heard) {
    note(heard);
  }

  @Override
  public void onUpdated(Iterable<CacheEntryEvent<?, ?>> heard) {
    note(heard);
  }

  @Override
  public void onRemoved(Iterable<CacheEntryEvent<?, ?>> heard) {
    note(heard);
  }

  @Override
  public void onExpired(Iterable<CacheEntryEvent<?, ?>> heard) {
    note(heard);
  }
}
