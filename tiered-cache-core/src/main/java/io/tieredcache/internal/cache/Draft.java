package io.tieredcache.internal.cache;

import org.jspecify.annotations.Nullable;

/**
 * All that is needed to store a value. It is worked out on the caller's thread, so that no user
 * code has to run when L2 replies.
 *
 * @param body the record's body, or no bytes to remove the key
 * @param shared the value, if all readers may get this instance
 * @param life how long the value is fresh, in milliseconds
 * @param keptFor how long it then remains as a backup
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Draft<V>(byte[] body, @Nullable V shared, int weight, long life, long keptFor) {
  /** Returns the draft that removes the key. */
  public static <V> Draft<V> nothing() {
    return new Draft<>(new byte[0], null, 1, 0, 0);
  }

  public boolean isNothing() {
    return body.length == 0;
  }
}
