package io.tieredcache.jcache.internal.event;

import static java.util.Objects.requireNonNull;
import static javax.cache.event.EventType.CREATED;
import static javax.cache.event.EventType.EXPIRED;
import static javax.cache.event.EventType.REMOVED;
import static javax.cache.event.EventType.UPDATED;

import io.tieredcache.CacheEvent;
import io.tieredcache.CacheListener;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.ListenerQueue;
import io.tieredcache.adapter.Pools;
import io.tieredcache.jcache.internal.event.EventSequencer.Ticket;
import io.tieredcache.jcache.internal.spec.Specification;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import javax.cache.Cache;
import javax.cache.configuration.CacheEntryListenerConfiguration;
import javax.cache.event.EventType;
import org.jspecify.annotations.Nullable;

/**
 * Tells a cache's listeners of changes. This node's calls announce their own, with the old and the
 * new value. Other nodes' changes come from the engine, with neither.
 */
public final class EventDispatcher<K, V> implements CacheListener<K> {
  /** How long a call waits for the synchronous listeners of its key's earlier changes. */
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private final Cache<K, V> source;
  private final EntryAccess<K, V> access;
  private final List<Subscription<K, V>> subscriptions = new CopyOnWriteArrayList<>();
  private final AtomicBoolean listening = new AtomicBoolean();
  private final ScheduledExecutorService thread;
  private final ListenerQueue queue;
  private final EventSequencer sequencer;
  private final ExpiryWatcher<K, V> known;

  public EventDispatcher(Cache<K, V> source, EntryAccess<K, V> access, ClassLoader loader) {
    this.source = source;
    this.access = access;
    thread = Pools.timer("events", loader);
    known =
        new ExpiryWatcher<>(
            access, thread, (key, value) -> tellAll(each -> each.tell(EXPIRED, key, value, null)));
    queue = new ListenerQueue(source.toString(), thread, known::clear);
    sequencer = new EventSequencer(PATIENCE, queue::runShielded);
  }

  /**
   * The engine is listened to only from the first listener on, since that costs each change an
   * event.
   */
  public void add(CacheEntryListenerConfiguration<K, V> configuration) {
    subscriptions.add(new Subscription<>(source, configuration));
    if (!listening.getAndSet(true)) {
      access.addListener(this, queue);
    }
  }

  public void remove(CacheEntryListenerConfiguration<K, V> configuration) {
    for (Subscription<K, V> subscription : List.copyOf(subscriptions)) {
      if (subscription.configuration.equals(configuration)) {
        subscriptions.remove(subscription);
        subscription.close();
      }
    }
    if (!isHeard()) {
      queue.execute(known::clear);
    }
  }

  public boolean isHeard() {
    return !subscriptions.isEmpty();
  }

  /** Reserves a place among the key's events, for a change that is about to be written. */
  public Ticket reserve(K key) {
    return sequencer.reserve(key);
  }

  /**
   * Announces this node's own change, and throws what a synchronous listener threw.
   *
   * @param key a copy, since it outlives the call
   */
  public void announce(
      Ticket ticket, EventType type, K key, @Nullable V before, @Nullable V after) {
    ticket.deliver(() -> deliver(type, key, before, after));
  }

  private void deliver(EventType type, K key, @Nullable V before, @Nullable V after) {
    List<Subscription<K, V>> present = List.copyOf(subscriptions);
    queue.execute(
        () -> {
          remember(type, key, after);
          for (Subscription<K, V> each : present) {
            if (!each.configuration.isSynchronous()) {
              queue.runShielded(() -> each.tell(type, key, before, after));
            }
          }
        });
    Specification.forEach(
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
      case MISSED ->
          Specification.log.warn("Listeners of {} have missed other nodes' changes", source);
    }
  }

  /** If it is unknown whether a put created or updated, a listener gets the type that it hears. */
  private void relay(EventType type, K key, boolean certain) {
    V value = type == REMOVED ? null : access.withoutStrictReads().getIfPresent(key);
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
    subscriptions.forEach(each -> queue.runShielded(() -> delivery.accept(each)));
  }

  public void close() {
    thread.shutdownNow();
    subscriptions.forEach(Subscription::close);
    subscriptions.clear();
  }
}
