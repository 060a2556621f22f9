package io.tieredcache.jcache.internal;

import io.tieredcache.adapter.Pools;
import io.tieredcache.jcache.internal.spec.Specification;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import javax.cache.CacheException;
import javax.cache.integration.CompletionListener;
import org.jspecify.annotations.Nullable;

/** Runs a manager's {@code loadAll} calls in the background. */
final class BackgroundLoader {
  private static final int THREADS = 8;
  private static final int MAX_QUEUED = 10_000;

  private final ExecutorService pool;

  BackgroundLoader(ClassLoader classLoader) {
    pool = Pools.queued("load", classLoader, THREADS, MAX_QUEUED);
  }

  void submit(String subject, Runnable load, @Nullable CompletionListener listener) {
    try {
      CompletableFuture.runAsync(load, pool)
          .whenComplete(
              (done, failure) ->
                  report(subject, failure == null ? null : failure.getCause(), listener));
    } catch (RejectedExecutionException e) {
      throw new CacheException(
          "loadAll of %s was refused: %d others are waiting".formatted(subject, MAX_QUEUED), e);
    }
  }

  private static void report(
      String subject, @Nullable Throwable failure, @Nullable CompletionListener listener) {
    if (listener != null && failure == null) {
      listener.onCompletion();
    } else if (listener != null) {
      listener.onException(failure instanceof Exception e ? e : new CacheException(failure));
    } else if (failure != null) {
      Specification.log.warn("loadAll of {} failed", subject, failure);
    }
  }

  /** What is still queued runs, to tell its listener that the cache is closed. */
  void close() {
    pool.shutdown();
  }
}
