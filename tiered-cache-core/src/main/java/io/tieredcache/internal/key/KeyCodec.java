package io.tieredcache.internal.key;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.primitives.Primitives;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.internal.types.ClassPolicy;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Immutability;
import io.tieredcache.internal.types.Reflection;
import io.tieredcache.internal.types.SurrogateEscape;
import io.tieredcache.spi.Change;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Turns keys into canonical text, and back. L1 is keyed by {@code equals}, Redis by the text, and
 * events carry the text alone. So two keys must have the same text exactly when they are equal, in
 * every JVM, and a key for which that cannot be arranged is refused.
 *
 * @param <K> the type of keys
 */
public final class KeyCodec<K> {
  /** How the texts of the most common untyped keys begin. */
  private static final List<String> PLAIN_TAGS = List.of("\"", "Long(", "Integer(", "UUID(");

  private final Class<K> type;
  private final @Nullable Scalar scalar;
  private final TagTable tags;

  /** Run-time classes of which a key has come back from its text. */
  private final Set<Class<?>> proven = ConcurrentHashMap.newKeySet();

  /**
   * Keys that their text cannot rebuild, by text: the text is a digest, or it omits a stored hash
   * code, which may differ between JVMs. They are remembered for as long as L1 holds them.
   */
  private final Cache<String, K> remembered =
      Caffeine.newBuilder().weakValues().executor(Runnable::run).build();

  /** A mutable key is handed out in copies, each of which keeps its original remembered. */
  private final Cache<K, K> originals =
      Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

  private volatile boolean metStoredHash;

  private KeyCodec(Class<K> type, AllowedClasses allowed) {
    this.type = type;
    this.scalar = Scalar.declared(type);
    this.tags = new TagTable(new ClassPolicy(type, allowed));
  }

  /**
   * Returns the codec for a declared type.
   *
   * @throws IllegalArgumentException if keys of that type cannot be encoded without loss
   */
  public static <K> KeyCodec<K> of(Class<K> type, AllowedClasses allowed) {
    if (type.isArray()) {
      throw KeyWriter.arrayAsKey(type);
    }
    requireEncodable(type, new HashSet<>());
    return new KeyCodec<>(Primitives.wrap(type), allowed);
  }

  /** Returns how many characters the key of a text has: more than the text, if that is a digest. */
  public static int lengthOf(String text) {
    return KeyDigest.isDigest(text) ? KeyDigest.lengthOf(text) : text.length();
  }

  /** Returns whether decoding this text is sure to construct no object of a user's class. */
  public boolean isPlain(String text) {
    return scalar != null || (isUntyped() && PLAIN_TAGS.stream().anyMatch(text::startsWith));
  }

  /** Returns whether the declared type leaves the type of each key open. */
  public boolean isUntyped() {
    return type == Object.class;
  }

  /**
   * Returns the canonical text of a key, which is well-formed Unicode of at most {@link
   * Change#MAX_KEY_BYTES}. A longer text is replaced by its digest.
   *
   * @throws IllegalArgumentException if this key cannot be encoded without loss
   */
  public String encode(K key) {
    if (scalar != null) {
      return finish(scalar.print(key));
    }
    KeyWriter writer = new KeyWriter(tags, false);
    String raw = writer.write(key, type);
    if (writer.metOwnEquality || !proven.contains(key.getClass())) {
      requireRoundTrip(key, writer.metStoredHash ? writeInFull(key) : raw);
      proven.add(key.getClass());
    }
    if (writer.metStoredHash && !metStoredHash) {
      metStoredHash = true;
    }
    return finish(raw);
  }

  /**
   * Returns a new key that has this text, or null if there is none here. A null never hides a key
   * that {@link #defensiveCopy} returned and that is still in use, though such a key may arise
   * later.
   */
  public @Nullable K decode(String text) {
    if (text.length() > Change.MAX_KEY_BYTES) {
      return null;
    }
    try {
      boolean digest = KeyDigest.isDigest(text);
      K known = digest || metStoredHash ? remembered.getIfPresent(text) : null;
      if (known != null || digest) {
        return known == null ? null : copyOfRemembered(known);
      }
      K key = read(SurrogateEscape.unescape(text));
      String again =
          scalar != null ? scalar.print(key) : new KeyWriter(tags, false).write(key, type);
      return finish(again).equals(text) ? key : null;
    } catch (RuntimeException | LinkageError notAKey) {
      return null;
    }
  }

  /**
   * Returns an equal key that no caller can change, for L1 to hold: the key itself if it is deeply
   * immutable.
   *
   * @param text what {@link #encode} returned for the key
   */
  public K defensiveCopy(K key, String text) {
    if (KeyDigest.isDigest(text)
        || (metStoredHash && !writeInFull(key).equals(SurrogateEscape.unescape(text)))) {
      return copyOfRemembered(remembered.get(text, unused -> copy(key)));
    }
    return Immutability.isDeeplyImmutable(key) ? key : read(SurrogateEscape.unescape(text));
  }

  private K copyOfRemembered(K original) {
    K copy = copy(original);
    if (copy != original) {
      originals.put(copy, original);
    }
    return copy;
  }

  private K copy(K key) {
    return Immutability.isDeeplyImmutable(key) ? key : read(writeInFull(key));
  }

  private K read(String raw) {
    return type.cast(scalar != null ? scalar.parse(raw) : KeyReader.read(raw, type, tags));
  }

  private String writeInFull(K key) {
    return scalar != null ? scalar.print(key) : new KeyWriter(tags, true).write(key, type);
  }

  private void requireRoundTrip(K key, String raw) {
    try {
      K back = read(raw);
      if (key.equals(back) && back.equals(key) && key.hashCode() == back.hashCode()) {
        return;
      }
    } catch (RuntimeException e) {
      CodecException refusal =
          CodecException.ofKey(key.getClass(), "it cannot be rebuilt from its fields");
      refusal.initCause(e);
      throw refusal;
    }
    throw CodecException.ofKey(
        key.getClass(),
        "a copy of its fields is unequal or has another hash code; equals and hashCode must use"
            + " its non-transient fields alone, and the contents of arrays");
  }

  private static String finish(String raw) {
    return KeyDigest.ifTooLong(SurrogateEscape.escape(raw));
  }

  /** Refuses a type of which no key could be encoded. Other faults show only in a given key. */
  private static void requireEncodable(Class<?> type, Set<Class<?>> seen) {
    if (!seen.add(type)
        || type == Object.class
        || type == Optional.class
        || TagTable.isReflective(type)
        || Scalar.declared(Primitives.wrap(type)) != null) {
      return;
    }
    if (List.class.isAssignableFrom(type)) {
      ContainerKind.LISTS.choose(type);
    } else if (Set.class.isAssignableFrom(type)) {
      ContainerKind.SETS.choose(type);
    } else if (Map.class.isAssignableFrom(type)) {
      ContainerKind.MAPS.choose(type);
    } else if (type.isArray()) {
      requireEncodable(type.getComponentType(), seen);
    } else if (!Reflection.isAbstract(type)) {
      for (Field field : KeyClass.of(type).fields) {
        if (Modifier.isFinal(field.getType().getModifiers())) {
          requireEncodable(field.getType(), seen);
        }
      }
    }
  }
}
