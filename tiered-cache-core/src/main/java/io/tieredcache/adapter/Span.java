package io.tieredcache.adapter;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import org.jspecify.annotations.Nullable;

/**
 * A place in a trace: a caller's own, or a step that the cache takes under it. It keeps the engine
 * free of any tracing library. No method throws, and any thread may call them.
 */
public interface Span {
  /** Records nothing, and neither do the spans under it. */
  Span NONE = new Span() {};

  /** What a span of the cache measures. */
  enum Step {
    /** A read that L1 could not answer. */
    READ,
    REFRESH,
    /** A round trip. */
    REDIS,
    /** The wait for another node's load. */
    WAIT,
    LOAD
  }

  /** Starts a span under this one, for a step on so many keys. */
  default Span start(Step step, int keys) {
    return NONE;
  }

  /** Adds a fact with few possible values. All spans of one step must get the same names. */
  @CanIgnoreReturnValue
  default Span tag(String name, String value) {
    return this;
  }

  /** Adds a fact that only traces show, since it would multiply a meter. */
  @CanIgnoreReturnValue
  default Span detail(String name, String value) {
    return this;
  }

  /** Ends a span that {@link #start} returned. Call it once. */
  default void end(@Nullable Throwable failure) {}

  /** Returns a task that runs the given one with this span as its thread's current one. */
  default Runnable around(Runnable task) {
    return task;
  }
}
