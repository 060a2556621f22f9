package io.tieredcache;

import org.jspecify.annotations.Nullable;

/** Redis could not do what a call needs. Unless the message says otherwise, it may have done it. */
public final class StoreException extends TieredCacheException {
  private static final long serialVersionUID = 1;

  /** Creates an exception. */
  public StoreException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
