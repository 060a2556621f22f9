package io.tieredcache.spi;

import java.lang.reflect.Type;

/**
 * Turns values into the bytes that Redis holds, and back. Must be safe for concurrent use.
 *
 * @param <V> the type of values
 */
public interface ValueCodec<V> {

  /**
   * Returns the bytes of a value.
   *
   * @throws Exception if the value could not be read back. A put then fails, and a loaded value is
   *     returned uncached. The message is logged, so it should not hold the value.
   */
  byte[] encode(V value) throws Exception;

  /**
   * Returns a new value from a range of {@code bytes}, which it must neither change nor keep.
   *
   * @throws Exception if the bytes are unreadable, which counts as a miss
   */
  V decode(byte[] bytes, int offset, int length) throws Exception;

  /**
   * Names the encoding and the shape of the values, equally in every JVM. A record written under
   * another name is a miss, so change the name when old bytes would be misread.
   */
  String format();

  /**
   * Names a type that values will have, so that the codec can read them before it has written one.
   * A cache declares its value type when it is built. An adapter may declare others at any time,
   * such as a method's return type. It must not change {@link #format}, and by default does
   * nothing.
   */
  default void declare(Type type) {}
}
