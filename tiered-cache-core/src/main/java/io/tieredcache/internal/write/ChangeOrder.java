package io.tieredcache.internal.write;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.tieredcache.StoreException;
import io.tieredcache.adapter.LoadScope;
import io.tieredcache.adapter.Span;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.runtime.Futures;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Applies one node's changes of a key in the order of their calls. Requests to Redis can overtake
 * each other, and bulk and atomic calls take several, so a change starts only when the earlier ones
 * of its keys have ended. Only asynchronous changes need tracking: a blocking one has ended before
 * its caller can make the next.
 *
 * <p>Keys are given by their texts, and null stands for the whole cache.
 */
public final class ChangeOrder {
  private static final int MAX_WAITING = 100_000;

  /** A load whose loader is running. */
  public interface LeaseHolder extends LoadScope.Work {
    /** Returns whether it loads this key of that cache. */
    boolean loads(LocalCache<?, ?> cache, String key);

    /** Gives up its leases on these keys of that cache. */
    void release(LocalCache<?, ?> cache, Predicate<String> keys);
  }

  private final LocalCache<?, ?> cache;
  final KeyQueue updates;

  // Guarded by this.
  private final Map<String, CompletableFuture<?>> lastOfKey = new HashMap<>();
  private @Nullable CompletableFuture<?> lastOfAll;
  private boolean lastOfAllWaits;
  private int waiting;

  /** Whether no asynchronous change is under way. */
  private volatile boolean idle = true;

  public ChangeOrder(LocalCache<?, ?> cache) {
    this.cache = cache;
    this.updates = new KeyQueue(cache);
  }

  /** Starts a blocking call's change, on the executor if it has had to wait. */
  <T> CompletableFuture<T> startBlocking(
      @Nullable List<String> keys, Executor executor, Supplier<CompletableFuture<T>> change) {

    Set<CompletableFuture<?>> earlier =
        idle || updates.isAwaitedBy(keys) ? Set.of() : earlierThan(keys);
    return earlier.isEmpty()
        ? change.get()
        : after(earlier, keys).thenComposeAsync(ended -> change.get(), inCallersSpan(executor));
  }

  /**
   * Starts an asynchronous change, which later ones will wait for.
   *
   * @param onOverflow runs if the change is refused because too many wait
   */
  <T> CompletableFuture<T> startAsync(
      @Nullable List<String> keys,
      Executor executor,
      Supplier<CompletableFuture<T>> change,
      Runnable onOverflow) {
    CompletableFuture<Void> ended = new CompletableFuture<>();
    Set<CompletableFuture<?>> earlier = register(keys, ended);
    if (earlier == null) {
      onOverflow.run();
      return failedFuture(
          new StoreException(
              "The change was refused: %d others of %s are waiting".formatted(MAX_WAITING, cache),
              null));
    }
    CompletableFuture<T> result =
        earlier.isEmpty()
            ? Futures.done().thenCompose(none -> change.get())
            : after(earlier, keys)
                .thenRun(() -> stopWaiting(ended))
                .thenComposeAsync(all -> change.get(), inCallersSpan(executor));
    // The caller's stages must come after the end, since they may change the key again.
    return result.whenComplete((value, failure) -> end(keys, ended));
  }

  /**
   * An earlier update may be waiting for the lease of the loader that makes this change. The change
   * would end that lease anyway, so the loader gives it up now.
   */
  private CompletableFuture<Void> after(
      Set<CompletableFuture<?>> earlier, @Nullable List<String> keys) {
    Predicate<String> changed = keys == null ? any -> true : keys::contains;
    LoadScope.current().findAll(LeaseHolder.class).forEach(load -> load.release(cache, changed));
    return Futures.all(earlier);
  }

  private Executor inCallersSpan(Executor executor) {
    Span span = cache.trace.currentSpan();
    return step -> executor.execute(span.around(step));
  }

  /** Returns the changes to wait for, or null if there is no room to wait. */
  private synchronized @Nullable Set<CompletableFuture<?>> register(
      @Nullable List<String> keys, CompletableFuture<?> ended) {
    Set<CompletableFuture<?>> earlier = earlierThan(keys);
    // An overflow is made good by a clear, so there is always room for one at the end of the line.
    boolean needsRoom = keys != null || (lastOfAllWaits && lastOfKey.isEmpty());
    if (!earlier.isEmpty() && waiting >= MAX_WAITING && needsRoom) {
      return null;
    }
    waiting += earlier.isEmpty() ? 0 : 1;
    if (keys == null) {
      lastOfKey.clear();
      lastOfAll = ended;
      lastOfAllWaits = !earlier.isEmpty();
    } else {
      keys.forEach(key -> lastOfKey.put(key, ended));
    }
    idle = false;
    return earlier;
  }

  private synchronized Set<CompletableFuture<?>> earlierThan(@Nullable List<String> keys) {
    Set<CompletableFuture<?>> earlier = new HashSet<>();
    if (keys == null) {
      earlier.addAll(lastOfKey.values());
    } else {
      for (String key : keys) {
        CompletableFuture<?> last = lastOfKey.get(key);
        if (last != null) {
          earlier.add(last);
        }
      }
    }
    if (lastOfAll != null) {
      earlier.add(lastOfAll);
    }
    return earlier;
  }

  private synchronized void stopWaiting(CompletableFuture<?> ended) {
    waiting--;
    lastOfAllWaits &= lastOfAll != ended;
  }

  private void end(@Nullable List<String> keys, CompletableFuture<Void> ended) {
    synchronized (this) {
      if (keys != null) {
        keys.forEach(key -> lastOfKey.remove(key, ended));
      } else if (lastOfAll == ended) {
        lastOfAll = null;
      }
      idle = lastOfAll == null && lastOfKey.isEmpty();
    }
    ended.complete(null);
  }
}
