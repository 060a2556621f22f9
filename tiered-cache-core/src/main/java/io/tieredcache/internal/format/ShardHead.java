package io.tieredcache.internal.format;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The main field of a shard's hash, which holds all that decides whether a record is valid.
 *
 * @param epoch the generation of each cache that has never been cleared
 * @param latest the number of the latest change
 * @param oldest the number of the oldest change in the log
 */
public record ShardHead(
    long epoch, long term, long latest, long oldest, int logBytes, boolean hasLocks) {
  public static final String FIELD = "head";

  /** With a cache's key, names the field of its generation. */
  public static final String GENERATION_PREFIX = "g";

  /** With a record's or a cache's key, names the field of its lock. */
  public static final String LOCK_PREFIX = "k";

  static final int VERSION = 1;

  /** The version, epoch, term, latest and oldest number, the log's size and the count of locks. */
  static final String STRUCT = ">BI6I6I6I6I4I4";

  private static final int BYTES = 1 + 4 * Uint48.BYTES + 2 * Integer.BYTES;

  /** Returns null if there is no head, or one of another version. */
  public static @Nullable ShardHead parse(byte @Nullable [] bytes) {
    if (bytes == null || bytes.length < BYTES || bytes[0] != VERSION) {
      return null;
    }
    ByteBuffer head = ByteBuffer.wrap(bytes).position(1);
    return new ShardHead(
        Uint48.read(head),
        Uint48.read(head),
        Uint48.read(head),
        Uint48.read(head),
        head.getInt(),
        head.getInt() != 0);
  }
}
