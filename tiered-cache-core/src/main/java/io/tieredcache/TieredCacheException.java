package io.tieredcache;

import org.jspecify.annotations.Nullable;

/** A cache call could not be completed. Thrown as it is when a waiting caller is interrupted. */
public class TieredCacheException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Creates an exception. */
  public TieredCacheException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
