package io.tieredcache.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.spi.Change;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The tags of a record, each with the token that it was stored under. They lie between the header
 * of a {@link Body} and its payload: the length of the rest, how many of them a call gave, and then
 * each one's token, length and text.
 */
public final class TagSection {
  static final int HEADER_BYTES = Integer.BYTES + Short.BYTES;
  private static final int TAG_HEADER_BYTES = Uint48.BYTES + Short.BYTES;

  private final List<String> names;
  private final long[] tokens;
  private final int given;

  private TagSection(List<String> names, long[] tokens, int given) {
    this.names = names;
    this.tokens = tokens;
    this.given = given;
  }

  /** Returns null if the record has no such section, or a damaged one. */
  public static @Nullable TagSection of(StoredRecord record) {
    byte[] bytes = record.bytes();
    int start = record.bodyOffset() + Body.HEADER_BYTES;
    if (!Body.isTagged(record) || bytes.length < start + HEADER_BYTES) {
      return null;
    }
    ByteBuffer section = ByteBuffer.wrap(bytes).position(start);
    int length = section.getInt();
    if (length < Short.BYTES || length > section.remaining()) {
      return null;
    }
    section.limit(section.position() + length);
    int given = Short.toUnsignedInt(section.getShort());
    List<String> names = new ArrayList<>(2);
    long[] tokens = new long[2];
    while (section.remaining() >= TAG_HEADER_BYTES) {
      if (names.size() == tokens.length) {
        tokens = Arrays.copyOf(tokens, 2 * tokens.length);
      }
      tokens[names.size()] = Uint48.read(section);
      int size = Short.toUnsignedInt(section.getShort());
      if (size > Math.min(section.remaining(), Change.MAX_NAME_BYTES)) {
        return null;
      }
      names.add(new String(bytes, section.position(), size, UTF_8));
      section.position(section.position() + size);
    }
    return section.hasRemaining() || given > names.size()
        ? null
        : new TagSection(names, tokens, given);
  }

  /** Returns the bytes of a section whose tokens are still blank. */
  public static byte[] format(List<String> names, int given) {
    List<byte[]> texts = names.stream().map(name -> name.getBytes(UTF_8)).toList();
    int size = HEADER_BYTES + texts.stream().mapToInt(text -> TAG_HEADER_BYTES + text.length).sum();
    ByteBuffer section = ByteBuffer.allocate(size).putInt(size - Integer.BYTES);
    section.putShort((short) given);
    for (byte[] text : texts) {
      Uint48.write(section, 0);
      section.putShort((short) text.length).put(text);
    }
    return section.array();
  }

  /** Fills in the tokens of a body that has these tags, and has yet to be stored. */
  public static void stamp(byte[] body, List<String> names, ToLongFunction<String> tokenOf) {
    ByteBuffer section = ByteBuffer.wrap(body).position(Body.HEADER_BYTES + HEADER_BYTES);
    for (String name : names) {
      Uint48.write(section, tokenOf.applyAsLong(name));
      int size = section.getShort();
      section.position(section.position() + size);
    }
    Body.seal(body);
  }

  public List<String> names() {
    return names;
  }

  public long token(int index) {
    return tokens[index];
  }

  /** Returns how many of the first tags a call gave. The others come from the cache's function. */
  public int given() {
    return given;
  }
}
