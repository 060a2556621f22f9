package io.tieredcache.internal.key;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import com.google.common.hash.Hashing;
import io.tieredcache.spi.Change;

/** The short text that stands for a key whose own text is too long for Redis and the bus. */
final class KeyDigest {
  /** In any other text, U+FFFF is followed by four hex digits. */
  private static final String PREFIX = "\uffffsha256:";

  private KeyDigest() {}

  /** Returns the text if it fits, or else its SHA-256 and its length in bytes. */
  static String ifTooLong(String text) {
    boolean surelyFits = text.length() <= Change.MAX_KEY_BYTES / 3;
    if (surelyFits || Utf8.encodedLength(text) <= Change.MAX_KEY_BYTES) {
      return text;
    }
    byte[] bytes = text.getBytes(UTF_8);
    return PREFIX + Hashing.sha256().hashBytes(bytes) + ':' + bytes.length;
  }

  static boolean isDigest(String text) {
    return text.startsWith(PREFIX);
  }

  static int lengthOf(String digest) {
    return Integer.parseInt(digest, digest.lastIndexOf(':') + 1, digest.length(), 10);
  }
}
