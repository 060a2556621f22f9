package io.tieredcache.internal.audit;

import io.tieredcache.internal.value.CopyComparison;
import io.tieredcache.spi.ValueCodec;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Whether two values are the same to a reader. Bytes alone cannot tell, since a set may be written
 * in any order. Nor can {@code equals}, which many classes lack and which in an entity sees only
 * the id. So values whose bytes differ are read back, and compared field by field.
 */
enum ValueComparison {
  SAME,
  DIFFERENT,
  UNKNOWN;

  /** Takes null for "not found". */
  static <V> ValueComparison of(ValueCodec<V> codec, @Nullable V one, @Nullable V other) {
    if (one == null || other == null) {
      return one == null && other == null ? SAME : DIFFERENT;
    }
    try {
      byte[] first = codec.encode(one);
      byte[] second = codec.encode(other);
      return Arrays.equals(first, second)
              || CopyComparison.haveSameContent(
                  codec.decode(first, 0, first.length), codec.decode(second, 0, second.length))
          ? SAME
          : DIFFERENT;
    } catch (Exception | StackOverflowError cannotTell) {
      return UNKNOWN;
    }
  }
}
