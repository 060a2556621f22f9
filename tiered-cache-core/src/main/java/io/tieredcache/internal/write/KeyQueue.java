package io.tieredcache.internal.write;

import io.tieredcache.StoreException;
import io.tieredcache.adapter.LoadScope;
import io.tieredcache.internal.cache.Caller;
import io.tieredcache.internal.cache.LocalCache;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lines up one node's atomic updates of each key, so that only whole nodes compete in Redis. */
final class KeyQueue {
  private static final int MAX_UPDATES = 100_000;

  /** The user's function of an update, while it runs. */
  private record Deciding(KeyQueue queue, String key, CompletableFuture<?> update, boolean async)
      implements LoadScope.Work {
    @Override
    public boolean isRunning() {
      return !update.isDone();
    }
  }

  private final LocalCache<?, ?> cache;
  private final Map<String, CompletableFuture<?>> lastInLine = new ConcurrentHashMap<>();
  private final AtomicInteger updates = new AtomicInteger();

  KeyQueue(LocalCache<?, ?> cache) {
    this.cache = cache;
  }

  /** Joins the key's line until the update ends, and returns the update to wait for, if any. */
  @Nullable CompletableFuture<?> join(String key, CompletableFuture<?> update, Caller caller) {
    if (caller.isBlocking()
        && caller
                .scope()
                .find(Deciding.class, outer -> outer.queue() == this && outer.key().equals(key))
            != null) {
      throw new IllegalStateException(
          "A function that updates a key of " + cache + " updates that key again");
    }
    if (updates.incrementAndGet() > MAX_UPDATES) {
      updates.decrementAndGet();
      throw new StoreException(
          "The key was not updated: " + MAX_UPDATES + " updates of " + cache + " are waiting",
          null);
    }
    CompletableFuture<?> before = lastInLine.put(key, update);
    update.whenComplete(
        (result, failure) -> {
          lastInLine.remove(key, update);
          updates.decrementAndGet();
        });
    return before;
  }

  /** Runs an update's function in a scope that keeps its own calls from waiting for the update. */
  <T> T runFunction(String key, CompletableFuture<?> update, Caller caller, Supplier<T> function) {
    return LoadScope.current()
        .with(new Deciding(this, key, update, !caller.isBlocking()))
        .call(function);
  }

  /**
   * Returns whether this thread runs the function of an update that earlier changes of the keys may
   * be waiting for. They do for a blocking update only in its own key's line.
   */
  boolean isAwaitedBy(@Nullable List<String> keys) {
    return LoadScope.current().findAll(Deciding.class).stream()
        .anyMatch(
            outer ->
                outer.queue() == this
                    && (outer.async() || keys == null || keys.contains(outer.key())));
  }
}
