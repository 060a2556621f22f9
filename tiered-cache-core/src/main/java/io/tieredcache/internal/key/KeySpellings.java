package io.tieredcache.internal.key;

import com.google.common.primitives.Longs;
import io.tieredcache.internal.types.AllowedClasses;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The keys of different types that spell one id, such as 42, 42L and "42".
 *
 * <p>They stay separate entries, since two methods that share a cache may give different results
 * for them. Only their invalidation is shared.
 */
public final class KeySpellings {
  private static final Pattern CANONICAL_UUID =
      Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

  private static final KeyCodec<Object> UNTYPED =
      KeyCodec.of(
          Object.class,
          AllowedClasses.of(ClassLoader.getPlatformClassLoader(), List.of(), List.of()));

  private KeySpellings() {}

  /** Returns the key, and then its other spellings. */
  public static List<Object> of(Object key) {
    if (!isId(key)) {
      return List.of(key);
    }
    List<Object> spellings = parse(key.toString());
    spellings.remove(key);
    spellings.add(0, key);
    return spellings;
  }

  /**
   * Returns the text that an outside producer sent, and then the texts that its spellings have in a
   * cache whose keys are declared as {@code Object}. The producer knows no Java types, so {@code
   * 42} stands for {@code "42"}, {@code Long(42)} and {@code Integer(42)}, as each of those does.
   */
  public static List<String> textsOf(String sent) {
    Object key = UNTYPED.decode(sent);
    List<Object> spellings = key == null ? parse(sent) : isId(key) ? of(key) : List.of();
    return Stream.concat(Stream.of(sent), spellings.stream().map(UNTYPED::encode))
        .distinct()
        .toList();
  }

  private static boolean isId(Object key) {
    return key instanceof String
        || key instanceof Long
        || key instanceof Integer
        || key instanceof Short
        || key instanceof Byte
        || key instanceof BigInteger
        || key instanceof UUID;
  }

  private static List<Object> parse(String id) {
    List<Object> spellings = new ArrayList<>(4);
    spellings.add(id);
    Long number = Longs.tryParse(id);
    if (number != null && number.toString().equals(id)) {
      spellings.add(number);
      if (number == number.intValue()) {
        spellings.add(number.intValue());
      }
    } else if (id.length() == 36 && CANONICAL_UUID.matcher(id).matches()) {
      spellings.add(UUID.fromString(id));
    }
    return spellings;
  }
}
