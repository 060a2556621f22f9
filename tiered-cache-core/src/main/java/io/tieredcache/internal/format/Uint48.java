package io.tieredcache.internal.format;

import java.nio.ByteBuffer;

/** Big-endian integers of six bytes: the widest whole bytes that a Lua number holds exactly. */
public final class Uint48 {
  public static final int BYTES = 6;
  public static final long MAX = (1L << 48) - 1;

  private Uint48() {}

  public static long read(byte[] bytes, int offset) {
    long value = 0;
    for (int i = 0; i < BYTES; i++) {
      value = value << 8 | (bytes[offset + i] & 0xff);
    }
    return value;
  }

  public static long read(ByteBuffer buffer) {
    return (long) Short.toUnsignedInt(buffer.getShort()) << 32
        | Integer.toUnsignedLong(buffer.getInt());
  }

  /** Writes a negative value in two's complement. */
  public static void write(ByteBuffer buffer, long value) {
    buffer.putShort((short) (value >> 32)).putInt((int) value);
  }
}
