package io.tieredcache.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The part of a record that the store does not interpret: a checksum of the rest, the fingerprint
 * of the codec's format, whether it is a value or "not found", and the payload.
 */
public final class Body {
  /** Where the payload starts. */
  public static final int HEADER_BYTES = 9;

  public static final int MAX_PAYLOAD_BYTES = 8 << 20;

  private static final int FINGERPRINT_AT = 4;
  private static final int KIND_AT = 8;
  private static final byte VALUE = 1;
  private static final byte ABSENT = 2;

  /** What a body turns out to hold. */
  public enum Content {
    VALUE,
    ABSENT,
    UNREADABLE
  }

  private Body() {}

  public static int fingerprint(String format) {
    return Hashing.murmur3_32_fixed().hashString(format, UTF_8).asInt();
  }

  /** Wraps a payload, or makes the marker for "not found" from null. */
  public static byte[] wrap(int fingerprint, byte @Nullable [] payload) {
    ByteBuffer body = ByteBuffer.allocate(HEADER_BYTES + (payload == null ? 0 : payload.length));
    body.putInt(0).putInt(fingerprint).put(payload == null ? ABSENT : VALUE);
    if (payload != null) {
      body.put(payload);
    }
    return body.putInt(0, checksum(body.array(), 0)).array();
  }

  public static boolean isAbsence(byte[] body) {
    return body[KIND_AT] == ABSENT;
  }

  public static Content inspect(StoredRecord record, int fingerprint) {
    byte[] bytes = record.bytes();
    int offset = record.bodyOffset();
    ByteBuffer body = ByteBuffer.wrap(bytes);
    if (bytes.length < offset + HEADER_BYTES
        || body.getInt(offset + FINGERPRINT_AT) != fingerprint
        || body.getInt(offset) != checksum(bytes, offset)) {
      return Content.UNREADABLE;
    }
    return switch (bytes[offset + KIND_AT]) {
      case VALUE -> Content.VALUE;
      case ABSENT -> Content.ABSENT;
      default -> Content.UNREADABLE;
    };
  }

  private static int checksum(byte[] bytes, int offset) {
    CRC32C checksum = new CRC32C();
    checksum.update(bytes, offset + FINGERPRINT_AT, bytes.length - offset - FINGERPRINT_AT);
    return (int) checksum.getValue();
  }
}
