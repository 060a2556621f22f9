package io.tieredcache.internal.engine;

import io.tieredcache.CacheEvent;
import io.tieredcache.CacheEvent.Kind;
import io.tieredcache.CacheListener;
import io.tieredcache.LoadException;
import io.tieredcache.TieredCache;
import io.tieredcache.spi.Change;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls a cache's listeners in order, from a bounded queue, and shields the cache from them. */
final class Listeners<K> {
  private static final int MAX_QUEUED = 100_000;
  private static final long WARNING_MILLIS = 60_000;
  private static final Logger log = LoggerFactory.getLogger(TieredCache.class);

  private final String subject;
  private final List<CacheListener<K>> listeners;
  private final List<CacheListener<K>> relays = new CopyOnWriteArrayList<>();
  private final Node node;
  private final UnaryOperator<K> copier;
  private volatile long nextWarningAt;

  // Guarded by this.
  private final Deque<Consumer<CacheListener<K>>> queue = new ArrayDeque<>();
  private boolean draining;

  Listeners(String subject, List<CacheListener<K>> listeners, Node node, UnaryOperator<K> copier) {
    this.subject = subject;
    this.listeners = List.copyOf(listeners);
    this.node = node;
    this.copier = copier;
  }

  /** Adds a listener with a queue of its own, which is called at once. */
  void addRelay(CacheListener<K> relay) {
    relays.add(relay);
  }

  void changed(Change change, @Nullable K key, boolean remote) {
    if (listeners.isEmpty() && relays.isEmpty()) {
      return;
    }
    Kind kind =
        switch (change.kind()) {
          case PUT -> Kind.PUT;
          case CREATE -> Kind.CREATED;
          case UPDATE -> Kind.UPDATED;
          case EXPIRE -> key == null ? Kind.CLEARED : Kind.EXPIRED;
          default -> key == null ? Kind.CLEARED : Kind.INVALIDATED;
        };
    enqueue(
        listener ->
            listener.onChange(
                new CacheEvent<>(kind, key == null ? null : copier.apply(key), remote)));
  }

  void missed() {
    enqueue(Listeners::tellOfMissed);
  }

  private static <K> void tellOfMissed(CacheListener<K> listener) {
    listener.onChange(new CacheEvent<>(Kind.MISSED, null, true));
  }

  void refreshFailed(K key, Throwable failure) {
    long now = node.clock.now();
    if (now >= nextWarningAt) {
      nextWarningAt = now + WARNING_MILLIS;
      log.warn("A refresh of {} failed; this is logged once a minute at most", subject, failure);
    }
    LoadException reported =
        failure instanceof LoadException known
            ? known
            : new LoadException(LoadException.Reason.FAILED, failure.toString(), failure);
    enqueue(listener -> listener.onRefreshFailure(copier.apply(key), reported));
  }

  private void enqueue(Consumer<CacheListener<K>> call) {
    tell(relays, call);
    if (listeners.isEmpty()) {
      return;
    }
    synchronized (this) {
      if (queue.size() == MAX_QUEUED) {
        queue.clear();
        queue.add(Listeners::tellOfMissed);
      }
      queue.add(call);
      if (draining) {
        return;
      }
      draining = true;
    }
    node.background.execute(this::drain);
  }

  private void drain() {
    for (Consumer<CacheListener<K>> call = next(); call != null; call = next()) {
      tell(listeners, call);
    }
  }

  private void tell(List<CacheListener<K>> audience, Consumer<CacheListener<K>> call) {
    for (CacheListener<K> listener : audience) {
      try {
        call.accept(listener);
      } catch (RuntimeException | Error e) {
        log.warn("A listener of {} threw", subject, e);
      }
    }
  }

  private synchronized @Nullable Consumer<CacheListener<K>> next() {
    draining = !queue.isEmpty();
    return queue.poll();
  }
}
