package io.tieredcache.spi;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.internal.codec.DefaultValueCodec;
import io.tieredcache.internal.codec.KeyCodec;
import io.tieredcache.internal.codec.KeySpellings;
import io.tieredcache.internal.engine.Adapters;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;

/** The default encodings, for an adapter that wraps them or shares one among many caches. */
public final class Codecs {
  private Codecs() {}

  /** Returns the codec for values made of these classes and of those that the manager allows. */
  public static ValueCodec<Object> values(
      TieredCacheManager manager, Collection<Class<?>> classes) {
    return DefaultValueCodec.of(Object.class, Adapters.allowed(manager, classes));
  }

  /**
   * Returns a function from any key to its canonical text. It throws {@link
   * IllegalArgumentException} for a key that has none.
   */
  public static Function<Object, String> keys(TieredCacheManager manager) {
    return KeyCodec.of(Object.class, Adapters.allowed(manager, List.of()))::encode;
  }

  /**
   * Returns the key, and then the keys of other types that spell the same id: {@code 42}, {@code
   * 42L} and {@code "42"}, or a UUID and its string. An adapter whose users take these for one key
   * invalidates them together.
   */
  public static List<Object> spellingsOf(Object key) {
    return KeySpellings.of(key);
  }
}
