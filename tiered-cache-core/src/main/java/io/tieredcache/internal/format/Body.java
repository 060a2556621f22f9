package io.tieredcache.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The part of a record that the store does not interpret: a checksum of the rest, the fingerprint
 * of the codec's format, whether it is a value or "not found", any {@link TagSection}, and the
 * payload.
 */
public final class Body {
  /** Where the tags start, or the payload if there are none. */
  public static final int HEADER_BYTES = 9;

  public static final int MAX_PAYLOAD_BYTES = 8 << 20;

  private static final int FINGERPRINT_AT = 4;
  private static final int KIND_AT = 8;
  private static final byte VALUE = 1;
  private static final byte ABSENT = 2;
  static final byte TAGGED_VALUE = 3;
  private static final byte TAGGED_ABSENT = 4;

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
    return wrap(fingerprint, null, payload);
  }

  /** Like {@link #wrap(int, byte[])}, with the bytes of a {@link TagSection} if there are any. */
  public static byte[] wrap(int fingerprint, byte @Nullable [] tags, byte @Nullable [] payload) {
    ByteBuffer body =
        ByteBuffer.allocate(
            HEADER_BYTES
                + (tags == null ? 0 : tags.length)
                + (payload == null ? 0 : payload.length));
    body.putInt(0).putInt(fingerprint);
    if (tags == null) {
      body.put(payload == null ? ABSENT : VALUE);
    } else {
      body.put(payload == null ? TAGGED_ABSENT : TAGGED_VALUE).put(tags);
    }
    if (payload != null) {
      body.put(payload);
    }
    seal(body.array());
    return body.array();
  }

  static void seal(byte[] body) {
    ByteBuffer.wrap(body).putInt(checksum(body, 0));
  }

  /** Returns the fingerprint that a record claims, or 0 if it is too short to have one. */
  public static int fingerprintOf(StoredRecord record) {
    int offset = record.bodyOffset();
    byte[] bytes = record.bytes();
    return bytes.length < offset + HEADER_BYTES
        ? 0
        : ByteBuffer.wrap(bytes).getInt(offset + FINGERPRINT_AT);
  }

  public static boolean isAbsence(byte[] body) {
    return body[KIND_AT] == ABSENT || body[KIND_AT] == TAGGED_ABSENT;
  }

  public static boolean isTagged(StoredRecord record) {
    int kind = kindOf(record);
    return kind == TAGGED_VALUE || kind == TAGGED_ABSENT;
  }

  public static boolean isUntaggedValue(StoredRecord record) {
    return kindOf(record) == VALUE;
  }

  private static int kindOf(StoredRecord record) {
    int at = record.bodyOffset() + KIND_AT;
    return at < record.bytes().length ? record.bytes()[at] : 0;
  }

  /** Returns where the payload starts in the bytes of a record that is not damaged. */
  public static int payloadOffset(StoredRecord record) {
    int at = record.bodyOffset() + HEADER_BYTES;
    return isTagged(record) ? at + Integer.BYTES + ByteBuffer.wrap(record.bytes()).getInt(at) : at;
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
      case VALUE, TAGGED_VALUE -> Content.VALUE;
      case ABSENT, TAGGED_ABSENT -> Content.ABSENT;
      default -> Content.UNREADABLE;
    };
  }

  private static int checksum(byte[] bytes, int offset) {
    CRC32C checksum = new CRC32C();
    checksum.update(bytes, offset + FINGERPRINT_AT, bytes.length - offset - FINGERPRINT_AT);
    return (int) checksum.getValue();
  }
}
