package io.tieredcache.internal.format;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A record as L2 holds it. Until its expiry it is fresh, and after that it is the backup. The lease
 * is part of it, so whatever replaces or removes the record also ends the lease.
 *
 * @param writtenAt on the store's clock, like the other times
 * @param leaseToken 0 if nobody holds the lease; {@code leasedUntil} is then the end of a back-off
 * @param bytes holds the {@link Body} from {@code bodyOffset} on; a bare lease has none
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared; a copy would slow every read.
public record StoredRecord(
    long writtenAt,
    long freshUntil,
    long leaseToken,
    long leasedUntil,
    byte[] bytes,
    int bodyOffset) {
  static final int VERSION = 1;

  /**
   * In Lua's notation: the version, generation, write time, expiry, and whether a lease follows.
   */
  static final String HEADER_STRUCT = ">BI6I6I6B";

  /** The lease's token and its end. */
  static final String LEASE_STRUCT = ">I6I6";

  private static final int GENERATION_AT = 1;
  private static final int WRITTEN_AT = GENERATION_AT + Uint48.BYTES;
  static final int FRESH_UNTIL_AT = WRITTEN_AT + Uint48.BYTES;
  static final int HEADER_BYTES = FRESH_UNTIL_AT + Uint48.BYTES + 1;
  static final int LEASED_UNTIL_AT = HEADER_BYTES + Uint48.BYTES;
  static final int LEASED_HEADER_BYTES = LEASED_UNTIL_AT + Uint48.BYTES;

  /** Returns null for bytes that are no record of this format. */
  public static @Nullable StoredRecord parse(byte[] bytes) {
    if (bytes.length < HEADER_BYTES || bytes[0] != VERSION) {
      return null;
    }
    boolean leased = bytes[HEADER_BYTES - 1] == 1;
    if (leased && bytes.length < LEASED_HEADER_BYTES) {
      return null;
    }
    return new StoredRecord(
        Uint48.read(bytes, WRITTEN_AT),
        Uint48.read(bytes, FRESH_UNTIL_AT),
        leased ? Uint48.read(bytes, HEADER_BYTES) : 0,
        leased ? Uint48.read(bytes, LEASED_UNTIL_AT) : 0,
        bytes,
        leased ? LEASED_HEADER_BYTES : HEADER_BYTES);
  }

  /**
   * Reads what a plain command fetched. Returns null if it is of another generation. Bytes that are
   * no record pass for a fresh one with a corrupt body, so that they are counted.
   */
  public static @Nullable StoredRecord peeked(byte[] bytes, long generation, long now) {
    if (bytes.length < HEADER_BYTES || bytes[0] != VERSION) {
      return written(new byte[1], now, 1);
    }
    return Uint48.read(bytes, GENERATION_AT) == generation ? parse(bytes) : null;
  }

  /** Returns the bytes of a record without a lease. */
  public static byte[] format(long generation, long writtenAt, long freshUntil, byte[] body) {
    ByteBuffer record = ByteBuffer.allocate(HEADER_BYTES + body.length).put((byte) VERSION);
    Uint48.write(record, generation);
    Uint48.write(record, writtenAt);
    Uint48.write(record, freshUntil);
    return record.put((byte) 0).put(body).array();
  }

  /** Returns the bytes of a lease on a missing key. */
  public static byte[] formatLease(long generation, long token, long leasedUntil) {
    ByteBuffer record = ByteBuffer.allocate(LEASED_HEADER_BYTES).put((byte) VERSION);
    Uint48.write(record, generation);
    record.position(HEADER_BYTES - 1).put((byte) 1);
    Uint48.write(record, token);
    Uint48.write(record, leasedUntil);
    return record.array();
  }

  public boolean hasBody() {
    return bytes.length > bodyOffset;
  }

  /** Tells writes apart by their checksum and millisecond, for compare-and-set. */
  public long version() {
    if (bytes.length < bodyOffset + Integer.BYTES) {
      return 0;
    }
    return (writtenAt & 0xffff) << 32
        | Integer.toUnsignedLong(ByteBuffer.wrap(bytes).getInt(bodyOffset));
  }

  /** Returns whether the write of that version had the same body, going by its checksum. */
  public boolean hasBodyOf(long version) {
    return hasBody() && (int) version() == (int) version;
  }

  /** Returns false for the version of a value that only L1 took, which is dated 0. */
  public static boolean wasStored(long version) {
    return version >>> Integer.SIZE != 0;
  }

  /** Returns the record that a write of this body leaves. */
  public static StoredRecord written(byte[] body, long now, long life) {
    return new StoredRecord(now, now + life, 0, 0, body, 0);
  }

  public StoredRecord withLease(long token, long until) {
    return new StoredRecord(writtenAt, freshUntil, token, until, bytes, bodyOffset);
  }

  /** Returns the record of a missing key, which has no back-off. */
  public StoredRecord withoutBody() {
    return new StoredRecord(0, 0, leaseToken, leaseToken == 0 ? 0 : leasedUntil, new byte[0], 0);
  }

  public StoredRecord withDeadline(long deadline) {
    return new StoredRecord(writtenAt, deadline, leaseToken, leasedUntil, bytes, bodyOffset);
  }
}
