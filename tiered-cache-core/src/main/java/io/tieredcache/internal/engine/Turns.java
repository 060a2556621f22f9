package io.tieredcache.internal.engine;

import io.tieredcache.StoreException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lines up one node's atomic updates of each key, so that only nodes compete in Redis. */
final class Turns<K> {
  private static final int MAX_UPDATES = 100_000;

  private final String subject;
  private final Map<K, CompletableFuture<?>> lastInLine = new ConcurrentHashMap<>();
  private final Map<K, Thread> deciders = new ConcurrentHashMap<>();
  private final AtomicInteger updates = new AtomicInteger();

  Turns(String subject) {
    this.subject = subject;
  }

  /**
   * Joins the key's line until the update ends, and returns the update to wait for, if any.
   *
   * @param blocked the thread that waits for the update, if one does
   */
  @Nullable CompletableFuture<?> enter(
      K key, CompletableFuture<?> update, @Nullable Thread blocked) {
    if (blocked != null && deciders.get(key) == blocked) {
      throw new IllegalStateException(
          "A function that updates a key of " + subject + " updates that key again");
    }
    if (updates.incrementAndGet() > MAX_UPDATES) {
      updates.decrementAndGet();
      throw new StoreException(
          "The key was not updated: " + MAX_UPDATES + " updates of " + subject + " are waiting",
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

  boolean isDeciding(Thread thread) {
    return deciders.containsValue(thread);
  }

  /** Runs a user's function, which would wait for itself if it entered the same line. */
  <T> T deciding(K key, Supplier<T> function) {
    Thread thread = Thread.currentThread();
    deciders.put(key, thread);
    try {
      return function.get();
    } finally {
      deciders.remove(key, thread);
    }
  }
}
