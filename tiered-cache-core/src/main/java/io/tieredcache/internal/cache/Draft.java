package io.tieredcache.internal.cache;

import io.tieredcache.internal.tag.Tagging;
import org.jspecify.annotations.Nullable;

/**
 * All that is needed to store a value. It is worked out on the caller's thread, so that no user
 * code has to run when L2 replies.
 *
 * @param body the record's body, or no bytes to remove the key
 * @param shared the value, if all readers may get this instance
 * @param life how long the value is fresh, in milliseconds
 * @param keptFor how long it then remains as a backup
 * @param tagging its tags, whose tokens are written into the body when it is sent
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Draft<V>(
    byte[] body,
    @Nullable V shared,
    int weight,
    long life,
    long keptFor,
    @Nullable Tagging tagging) {
  /** Returns the draft that removes the key. */
  public static <V> Draft<V> nothing() {
    return new Draft<>(new byte[0], null, 1, 0, 0, null);
  }

  public boolean isNothing() {
    return body.length == 0;
  }

  /** Returns false once one of its tags has changed. */
  public boolean isCurrent() {
    return tagging == null || tagging.tags().isCurrent();
  }
}
