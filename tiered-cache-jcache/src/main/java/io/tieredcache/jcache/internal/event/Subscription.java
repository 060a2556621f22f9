package io.tieredcache.jcache.internal.event;

import io.tieredcache.jcache.internal.spec.Specification;
import java.util.List;
import javax.cache.Cache;
import javax.cache.configuration.CacheEntryListenerConfiguration;
import javax.cache.event.CacheEntryCreatedListener;
import javax.cache.event.CacheEntryEvent;
import javax.cache.event.CacheEntryEventFilter;
import javax.cache.event.CacheEntryExpiredListener;
import javax.cache.event.CacheEntryListener;
import javax.cache.event.CacheEntryListenerException;
import javax.cache.event.CacheEntryRemovedListener;
import javax.cache.event.CacheEntryUpdatedListener;
import javax.cache.event.EventType;
import org.jspecify.annotations.Nullable;

/** A registered listener, with its filter. */
final class Subscription<K, V> {
  final CacheEntryListenerConfiguration<K, V> configuration;

  private final Cache<K, V> source;
  private final CacheEntryListener<K, V> listener;
  private final @Nullable CacheEntryEventFilter<? super K, ? super V> filter;
  private volatile boolean closed;

  @SuppressWarnings("unchecked") // A listener only consumes.
  Subscription(Cache<K, V> source, CacheEntryListenerConfiguration<K, V> configuration) {
    this.source = source;
    this.configuration = configuration;
    listener = (CacheEntryListener<K, V>) configuration.getCacheEntryListenerFactory().create();
    var filters = configuration.getCacheEntryEventFilterFactory();
    filter = filters == null ? null : filters.create();
  }

  boolean hears(EventType type) {
    return switch (type) {
      case CREATED -> listener instanceof CacheEntryCreatedListener;
      case UPDATED -> listener instanceof CacheEntryUpdatedListener;
      case REMOVED -> listener instanceof CacheEntryRemovedListener;
      case EXPIRED -> listener instanceof CacheEntryExpiredListener;
    };
  }

  void tell(EventType type, K key, @Nullable V before, @Nullable V after) {
    if (closed || !hears(type)) {
      return;
    }
    boolean gone = type == EventType.REMOVED || type == EventType.EXPIRED;
    Event<K, V> event = new Event<>(source, type, key, before, gone ? before : after);
    List<CacheEntryEvent<? extends K, ? extends V>> events = List.of(event);
    try {
      if (filter == null || filter.evaluate(event)) {
        switch (type) {
          case CREATED -> ((CacheEntryCreatedListener<K, V>) listener).onCreated(events);
          case UPDATED -> ((CacheEntryUpdatedListener<K, V>) listener).onUpdated(events);
          case REMOVED -> ((CacheEntryRemovedListener<K, V>) listener).onRemoved(events);
          case EXPIRED -> ((CacheEntryExpiredListener<K, V>) listener).onExpired(events);
        }
      }
    } catch (CacheEntryListenerException e) {
      throw e;
    } catch (RuntimeException e) {
      throw new CacheEntryListenerException(e);
    }
  }

  void close() {
    closed = true;
    Specification.close(listener);
    Specification.close(filter);
  }

  private static final class Event<K, V> extends CacheEntryEvent<K, V> {
    private static final long serialVersionUID = 1;

    private final K key;
    private final @Nullable V oldValue;
    private final @Nullable V value;

    Event(Cache<K, V> source, EventType type, K key, @Nullable V oldValue, @Nullable V value) {
      super(source, type);
      this.key = key;
      this.oldValue = oldValue;
      this.value = value;
    }

    @Override
    public K getKey() {
      return key;
    }

    @Override
    public @Nullable V getValue() {
      return value;
    }

    @Override
    public @Nullable V getOldValue() {
      return oldValue;
    }

    @Override
    public boolean isOldValueAvailable() {
      return oldValue != null;
    }

    @Override
    public <T> T unwrap(Class<T> type) {
      return Specification.unwrap(type, this);
    }
  }
}
