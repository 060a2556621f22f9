package io.tieredcache.internal.cache;

import io.tieredcache.CacheEvent;
import io.tieredcache.CacheEvent.Kind;
import io.tieredcache.CacheListener;
import io.tieredcache.LoadException;
import io.tieredcache.TieredCache;
import io.tieredcache.adapter.ListenerQueue;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Scheduler;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells a cache's listeners what happens to it. Each gets its own copy of a key, off I/O threads.
 */
public final class EventDispatcher<K> {
  private static final long WARNING_MILLIS = 60_000;
  private static final Logger log = LoggerFactory.getLogger(TieredCache.class);

  /** A listener, and the queue that runs its calls in order. */
  private record Subscriber<K>(CacheListener<K> listener, Executor queue) {}

  private final LocalCache<K, ?> cache;
  private final Clock clock;
  private final List<Subscriber<K>> subscribers = new CopyOnWriteArrayList<>();
  private final ListenerQueue sharedQueue;
  private volatile long nextWarningAt;

  /** The listeners given here share one queue, so that only one of them is called at a time. */
  public EventDispatcher(
      LocalCache<K, ?> cache, List<CacheListener<K>> listeners, Scheduler scheduler) {
    this.cache = cache;
    this.clock = scheduler.clock();
    this.sharedQueue =
        new ListenerQueue(cache.toString(), scheduler::runUserCode, () -> tellOfDropped(listeners));
    listeners.forEach(listener -> subscribe(listener, sharedQueue));
  }

  private void tellOfDropped(List<CacheListener<K>> listeners) {
    listeners.forEach(listener -> sharedQueue.runShielded(() -> tellOfMissed(listener)));
  }

  public boolean hasListeners() {
    return !subscribers.isEmpty();
  }

  public void subscribe(CacheListener<K> listener, Executor queue) {
    subscribers.add(new Subscriber<>(listener, queue));
  }

  /**
   * Announces a change that this node has applied.
   *
   * @param held the private copy of the change's key, if this node has one
   */
  public void changed(Change change, @Nullable K held, boolean remote) {
    if (subscribers.isEmpty()) {
      return;
    }
    String text = change.key();
    dispatch(
        listener -> {
          K key =
              held != null
                  ? cache.keys.defensiveCopy(held)
                  : text == null ? null : cache.keys.decode(text);
          if (key != null || text == null) { // Otherwise it is no key of this cache's type.
            listener.onChange(new CacheEvent<>(kindOf(change), key, remote));
          }
        });
  }

  private static Kind kindOf(Change change) {
    if (change.key() == null) {
      return Kind.CLEARED;
    }
    return switch (change.kind()) {
      case PUT -> Kind.PUT;
      case CREATE -> Kind.CREATED;
      case UPDATE -> Kind.UPDATED;
      case EXPIRE -> Kind.EXPIRED;
      default -> Kind.INVALIDATED;
    };
  }

  public void missedChanges() {
    dispatch(EventDispatcher::tellOfMissed);
  }

  private static <K> void tellOfMissed(CacheListener<K> listener) {
    listener.onChange(new CacheEvent<>(Kind.MISSED, null, true));
  }

  public void refreshFailed(CacheKey<K> key, Throwable failure) {
    long now = clock.now();
    if (now >= nextWarningAt) {
      nextWarningAt = now + WARNING_MILLIS;
      log.warn("A refresh of {} failed; this is logged once a minute at most", cache, failure);
    }
    LoadException reported =
        failure instanceof LoadException known
            ? known
            : new LoadException(LoadException.Reason.FAILED, failure.toString(), failure);
    dispatch(listener -> listener.onRefreshFailure(cache.keys.defensiveCopy(key), reported));
  }

  private void dispatch(Consumer<CacheListener<K>> call) {
    for (Subscriber<K> subscriber : subscribers) {
      subscriber.queue().execute(() -> call.accept(subscriber.listener()));
    }
  }
}
