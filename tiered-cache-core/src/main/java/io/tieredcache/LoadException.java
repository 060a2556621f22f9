package io.tieredcache;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.sql.SQLException;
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

  /**
   * The default rule for {@link CacheBuilder#outageWhen}. It looks at one exception, not at its
   * causes, and accepts an {@link IOException}, an {@link SQLException}, a class with "Timeout" in
   * its name or a subclass of one, and a refusal or timeout of a cache that the loader has used. A
   * missing file is an answer, as is the 404 that {@code HttpURLConnection} reports as one.
   */
  public static boolean isOutage(Throwable failure) {
    if (failure instanceof LoadException nested) {
      return nested.reason != Reason.FAILED;
    }
    if (failure instanceof FileNotFoundException || failure instanceof NoSuchFileException) {
      return false;
    }
    // The timeouts of Netty, JPA, MongoDB and others have no supertype in common.
    for (Class<?> type = failure.getClass(); type != null; type = type.getSuperclass()) {
      if (type.getSimpleName().contains("Timeout")) {
        return true;
      }
    }
    return failure instanceof IOException
        || failure instanceof SQLException
        || failure instanceof StoreException;
  }

  /** Returns why there is no value. */
  public Reason reason() {
    return reason;
  }

  /** Why there is no value. */
  public enum Reason {
    /** The loader threw the cause. */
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
