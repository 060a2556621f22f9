package io.tieredcache.internal.key;

import com.google.common.primitives.Primitives;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Reflection;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes the text of one composite key. The grammar is in {@code docs/keys-and-values.md}. */
final class KeyWriter {
  static final int MAX_DEPTH = 32;

  /** Parts that are shared can make the text of a small key grow beyond any heap. */
  private static final int MAX_CHARS = 8 << 20;

  private final StringBuilder out = new StringBuilder(64);
  private final TagTable tags;
  private final boolean withHashes;
  private int depth;
  boolean metStoredHash;

  /** Whether the key's equality depends on the user's code, so that it must be read back. */
  boolean metOwnEquality;

  /** With hashes, the text holds stored hash codes too, and is good only within this JVM. */
  KeyWriter(TagTable tags, boolean withHashes) {
    this.tags = tags;
    this.withHashes = withHashes;
  }

  /** Returns whether a character ends a bare word. */
  static boolean isPunctuation(char c) {
    return c <= ' ' || "\"\\,=()[]{}".indexOf(c) >= 0;
  }

  static CodecException arrayAsKey(Class<?> type) {
    return CodecException.ofKey(type, "arrays are compared by identity; use a List");
  }

  String write(Object key, Class<?> declared) {
    value(key, declared);
    return out.toString();
  }

  private void value(@Nullable Object value, Type declared) {
    if (++depth > MAX_DEPTH) {
      throw new CodecException(
          "A key may nest at most " + MAX_DEPTH + " deep, and cannot contain itself");
    }
    if (value == null) {
      out.append("null");
    } else {
      present(value, declared, Primitives.wrap(Reflection.erase(declared)));
    }
    requireRoom(0);
    depth--;
  }

  private void present(Object value, Type declared, Class<?> raw) {
    if (!raw.isInstance(value)) {
      throw CodecException.ofKey(
          value.getClass(), "it stands where a " + raw.getName() + " is declared");
    }
    Scalar exact = Scalar.declared(raw);
    Scalar scalar = exact != null ? exact : Scalar.holding(value);
    if (value instanceof String text) {
      quoted(text);
    } else if (exact != null) {
      word(exact.print(value));
    } else if (scalar != null) {
      Class<?> type = scalar.type();
      out.append(type.isEnum() ? tags.of(type, value) : type.getSimpleName()).append('(');
      word(scalar.print(value));
      out.append(')');
    } else if (value instanceof List<?> list) {
      admit(list, ContainerKind.LISTS, raw);
      each('[', list, element -> value(element, ContainerKind.argument(declared, 0)), false, ']');
    } else if (value instanceof Set<?> set) {
      admit(set, ContainerKind.SETS, raw);
      each('{', set, element -> value(element, ContainerKind.argument(declared, 0)), true, '}');
    } else if (value instanceof Map<?, ?> map) {
      admit(map, ContainerKind.MAPS, raw);
      out.append(TagTable.MAP);
      each('(', map.entrySet(), entry -> entry(entry, declared), true, ')');
    } else if (value instanceof Optional<?> optional) {
      out.append(TagTable.OPTIONAL).append('(');
      value(optional.orElse(null), ContainerKind.argument(declared, 0));
      out.append(')');
    } else if (value instanceof Map.Entry<?, ?> entry && Reflection.isJdk(value.getClass())) {
      out.append(TagTable.ENTRY).append('(');
      entry(entry, declared);
      out.append(')');
    } else if (TagTable.isReflective(value.getClass())) {
      out.append(value.getClass().getSimpleName()).append('(');
      word(tags.nameOf(value));
      out.append(')');
    } else if (value.getClass().isArray()) {
      array(value, declared, raw);
    } else {
      object(value, raw);
    }
  }

  private void admit(Object container, ContainerKind<?> kind, Class<?> declared) {
    kind.choose(declared);
    if (container instanceof IdentityHashMap
        || (container instanceof SortedSet<?> set && set.comparator() != null)
        || (container instanceof SortedMap<?, ?> map && map.comparator() != null)) {
      throw CodecException.ofKey(
          container.getClass(), "it does not compare its contents with equals");
    }
    metOwnEquality |= !Reflection.isJdk(container.getClass());
  }

  private void entry(Map.Entry<?, ?> entry, Type declared) {
    value(entry.getKey(), ContainerKind.argument(declared, 0));
    out.append('=');
    value(entry.getValue(), ContainerKind.argument(declared, 1));
  }

  private void array(Object array, Type declared, Class<?> raw) {
    if (depth == 1) {
      throw arrayAsKey(array.getClass());
    }
    metOwnEquality = true;
    requireRoom(Array.getLength(array));
    List<@Nullable Object> elements = new ArrayList<>();
    for (int i = 0; i < Array.getLength(array); i++) {
      elements.add(Array.get(array, i));
    }
    if (raw.isArray()) {
      each('[', elements, element -> value(element, ContainerKind.element(declared)), false, ']');
    } else {
      // Arrays.deepEquals takes a String[] and an Object[] for equal.
      Class<?> type = array instanceof Object[] ? Object[].class : array.getClass();
      out.append(TagTable.ofArray(type));
      each('(', elements, element -> value(element, type.getComponentType()), false, ')');
    }
  }

  private void object(Object key, Class<?> declared) {
    KeyClass keyClass = KeyClass.of(key.getClass()).writtenAs(declared, key);
    Class<?> type = keyClass.type;
    @Nullable Object[] values = keyClass.valuesOf(key);
    keyClass.probe.examine(key, values, declared);
    metOwnEquality |= !keyClass.generatedEquals;
    out.append(type == declared ? "" : tags.of(type, key)).append('(');
    int start = out.length();
    for (int i = 0; i < values.length; i++) {
      boolean storedHash = keyClass.probe.isStoredHash(i);
      metStoredHash |= storedHash;
      if (storedHash && !withHashes) {
        continue;
      }
      Field field = keyClass.fields.get(i);
      out.append(out.length() > start ? "," : "").append(field.getName()).append('=');
      value(values[i], field.getGenericType());
    }
    out.append(')');
  }

  private <T extends @Nullable Object> void each(
      char open, Collection<T> items, Consumer<T> writer, boolean sorted, char close) {
    int start = out.append(open).length();
    List<String> texts = new ArrayList<>();
    for (T item : items) {
      int itemStart = out.append(out.length() > start ? "," : "").length();
      writer.accept(item);
      if (sorted) {
        texts.add(out.substring(itemStart));
      }
    }
    if (sorted) {
      Collections.sort(texts);
      out.replace(start, out.length(), String.join(",", texts));
    }
    out.append(close);
  }

  private void word(String text) {
    boolean bare = !text.isEmpty() && !text.equals("null");
    for (int i = 0; bare && i < text.length(); i++) {
      bare = !isPunctuation(text.charAt(i));
    }
    if (bare) {
      out.append(text);
    } else {
      quoted(text);
    }
  }

  private void quoted(String text) {
    requireRoom(text.length());
    out.append('"').append(text.replace("\\", "\\\\").replace("\"", "\\\"")).append('"');
  }

  private void requireRoom(int chars) {
    if (chars > MAX_CHARS - out.length()) {
      throw new CodecException(
          "The parts of a key may add up to at most "
              + MAX_CHARS
              + " characters. Use a smaller key");
    }
  }
}
