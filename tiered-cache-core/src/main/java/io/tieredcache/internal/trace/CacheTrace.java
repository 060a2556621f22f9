package io.tieredcache.internal.trace;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import io.tieredcache.adapter.Span;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.spi.Change;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One cache's tracer and debug log. Neither is ever given a value. */
public final class CacheTrace {
  private final Logger log;
  private volatile Supplier<Span> tracer = () -> Span.NONE;

  public CacheTrace(String cache) {
    log =
        LoggerFactory.getLogger(
            "io.tieredcache.keys." + CharMatcher.javaIsoControl().replaceFrom(cache, '?'));
  }

  public void traceWith(Supplier<Span> currentSpan) {
    tracer = currentSpan;
  }

  /** Returns the span that this thread is in. */
  public Span currentSpan() {
    return tracer.get();
  }

  public boolean isLogging() {
    return log.isDebugEnabled();
  }

  /** Logs what happened to a key, or with null to the whole cache. */
  public void log(@Nullable String key, String event) {
    if (isLogging()) {
      log.debug("{}: {}", key == null ? "All keys" : "Key " + Text.quote(key), event);
    }
  }

  /** Logs a change that another node has made. */
  public void heard(Change change) {
    if (isLogging()) {
      log(change.key(), "heard of a change: " + nameOf(change.kind()));
    }
  }

  /** Traces the round trip in which a strict read catches up. */
  public CompletableFuture<Void> sync(Supplier<CompletableFuture<Void>> sync) {
    return roundTrip(currentSpan(), "sync", 0, sync, synced -> null);
  }

  /**
   * Makes a request in a span of its own. What depends on the result runs under the parent, so that
   * the next request of the same call finds it, even on an I/O thread.
   */
  static <T> CompletableFuture<T> roundTrip(
      Span parent,
      String operation,
      int keys,
      Supplier<CompletableFuture<T>> request,
      Function<T, @Nullable Throwable> failureOf) {
    if (parent == Span.NONE) {
      return request.get();
    }
    Span span = parent.start(Span.Step.REDIS, keys).tag("operation", operation);
    CompletableFuture<T> answered = request.get();
    CompletableFuture<T> result = new CompletableFuture<>();
    answered.whenComplete(
        (answer, thrown) -> {
          span.end(thrown != null ? Futures.unwrap(thrown) : failureOf.apply(answer));
          parent.around(() -> Futures.forward(answered, result)).run();
        });
    return result;
  }

  /** Returns a constant's name as spans and debug lines spell it. */
  public static String nameOf(Enum<?> constant) {
    return Ascii.toLowerCase(constant.name());
  }
}
