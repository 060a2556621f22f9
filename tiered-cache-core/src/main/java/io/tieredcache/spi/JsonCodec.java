package io.tieredcache.spi;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.tieredcache.internal.codec.JacksonCodec;

/**
 * Stores values as JSON, for records that people want to read. It needs {@code
 * com.fasterxml.jackson.core:jackson-databind} on the class path.
 *
 * <p>A value is read as the cache's value type, or under Spring as the method's return type. Each
 * is read back when it is stored, and one that JSON would alter is not cached.
 */
public final class JsonCodec {
  private JsonCodec() {}

  /**
   * Returns a codec for one cache, which stores non-transient fields and uses the Jackson modules
   * on the class path.
   */
  public static <V> ValueCodec<V> create() {
    return create(JacksonCodec.defaultMapper());
  }

  /** Returns a codec for one cache that uses this mapper, which all nodes must set up alike. */
  public static <V> ValueCodec<V> create(ObjectMapper mapper) {
    return new JacksonCodec<>(mapper);
  }
}
