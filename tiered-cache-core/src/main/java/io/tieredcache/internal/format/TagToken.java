package io.tieredcache.internal.format;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The record of a tag, whose payload is a random token. */
public final class TagToken {
  /** Stands for a missing token. No record is ever stored under it. */
  public static final long NONE = 0;

  private static final int FINGERPRINT = Body.fingerprint("tag-1");

  private TagToken() {}

  public static byte[] bodyOf(long token) {
    ByteBuffer payload = ByteBuffer.allocate(Uint48.BYTES);
    Uint48.write(payload, token);
    return Body.wrap(FINGERPRINT, payload.array());
  }

  /** Returns the token in a record, fresh or not, or {@link #NONE}. */
  public static long of(@Nullable StoredRecord record) {
    return record != null
            && record.bytes().length == record.bodyOffset() + Body.HEADER_BYTES + Uint48.BYTES
            && Body.inspect(record, FINGERPRINT) == Body.Content.VALUE
        ? Uint48.read(record.bytes(), record.bodyOffset() + Body.HEADER_BYTES)
        : NONE;
  }
}
