package io.tieredcache;

import org.jspecify.annotations.Nullable;

/** A value could not be loaded. */
public final class LoadException extends TieredCacheException {
  private static final long serialVersionUID = 1;

  private final Reason reason;

  /** Creates an exception. */
  public LoadException(Reason reason, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.reason = reason;
  }

  /** Returns why there is no value. */
  public Reason reason() {
    return reason;
  }

  /** Why there is no value. */
  public enum Reason {
    /** The loader threw the cause, or returned a value that cannot be stored. */
    FAILED,
    /** The load, on this node or another, outlasted {@code loadTimeout}. */
    TIMED_OUT,
    /** No turn came under {@code maximumConcurrentLoads}. */
    TOO_MANY_LOADS,
    /** No turn came under {@code maximumLoadsPerSecond}. */
    RATE_LIMITED,
    /** The circuit breaker is open. */
    CIRCUIT_OPEN
  }
}
