package io.tieredcache.internal.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.internal.format.Body;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.internal.value.DefaultValueCodec;
import java.math.BigDecimal;
import java.util.List;
import java.util.UUID;

/** Reads what it can of a value without its cache's codec, and so without the user's classes. */
final class PlainValues {
  private static final List<Class<?>> TYPES =
      List.of(
          String.class,
          Object.class,
          Integer.class,
          Long.class,
          BigDecimal.class,
          Double.class,
          Boolean.class,
          UUID.class);

  private static final int JSON = Body.fingerprint("json/1");

  private PlainValues() {}

  /** Returns the payload itself if it is no JSON, and no plain value of the JDK. */
  static Object decode(int fingerprint, byte[] payload) {
    if (fingerprint == JSON) {
      return new String(payload, UTF_8);
    }
    AllowedClasses jdk =
        AllowedClasses.of(ClassLoader.getPlatformClassLoader(), List.of(), List.of());
    for (Class<?> type : TYPES) {
      DefaultValueCodec<Object> codec = DefaultValueCodec.of(type, jdk);
      if (Body.fingerprint(codec.format()) == fingerprint) {
        try {
          return codec.decode(payload, 0, payload.length);
        } catch (IllegalArgumentException holdsOtherClasses) {
          return payload;
        }
      }
    }
    return payload;
  }
}
