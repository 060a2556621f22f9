package io.tieredcache.internal.key;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Primitives;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Reflection;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Type;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads what {@link KeyWriter} wrote. It accepts some texts that are not canonical, and throws some
 * unchecked exception on the rest.
 */
final class KeyReader {
  private final TagTable tags;
  private final String text;
  private int position;
  private int depth;

  private KeyReader(TagTable tags, String text) {
    this.tags = tags;
    this.text = text;
  }

  static Object read(String text, Class<?> declared, TagTable tags) {
    return requireNonNull(new KeyReader(tags, text).value(declared));
  }

  private @Nullable Object value(Type declared) {
    require(++depth <= KeyWriter.MAX_DEPTH);
    Class<?> raw = Primitives.wrap(Reflection.erase(declared));
    Object value = unchecked(declared, raw);
    depth--;
    return raw.cast(value);
  }

  private @Nullable Object unchecked(Type declared, Class<?> raw) {
    if (skip('[')) {
      return raw.isArray()
          ? array(ContainerKind.element(declared), ']')
          : collection(ContainerKind.LISTS, declared, ']');
    } else if (skip('{')) {
      return collection(ContainerKind.SETS, declared, '}');
    }
    boolean quoted = skip('"');
    String word = quoted ? restOfQuoted() : bareWord();
    if (!quoted && skip('(')) {
      return tagged(word, declared, raw);
    } else if (!quoted && word.equals("null")) {
      return null;
    }
    Scalar scalar = Scalar.declared(raw);
    return scalar == null ? word : scalar.parse(word);
  }

  private Object tagged(String tag, Type declared, Class<?> raw) {
    if (tag.equals(TagTable.MAP)) {
      return ContainerKind.MAPS.choose(raw).copy().apply(entries(declared));
    } else if (tag.equals(TagTable.OPTIONAL)) {
      return closed(Optional.ofNullable(value(ContainerKind.argument(declared, 0))));
    } else if (tag.equals(TagTable.ENTRY)) {
      return closed(entry(declared));
    } else if (TagTable.isReflective(tag)) {
      return closed(tags.named(word()));
    }
    Scalar scalar = Scalar.tagged(tag);
    Class<?> type = scalar != null ? scalar.type() : tag.isEmpty() ? raw : tags.resolve(tag);
    require(raw.isAssignableFrom(type));
    if (scalar != null || type.isEnum()) {
      return closed(requireNonNull(Scalar.declared(type)).parse(word()));
    }
    return type.isArray() ? array(type.getComponentType(), ')') : object(KeyClass.of(type));
  }

  private String word() {
    return skip('"') ? restOfQuoted() : bareWord();
  }

  private <T> T closed(T value) {
    require(skip(')'));
    return value;
  }

  private Object object(KeyClass keyClass) {
    @Nullable Object[] values = new Object[keyClass.fields.size()];
    for (int i = 0; i < values.length; i++) {
      Field field = keyClass.fields.get(i);
      require((i == 0 || skip(',')) && bareWord().equals(field.getName()) && skip('='));
      values[i] = value(field.getGenericType());
    }
    require(skip(')'));
    return keyClass.build(values);
  }

  private Object collection(ContainerKind<List<?>> kind, Type declared, char close) {
    List<?> elements = elements(ContainerKind.argument(declared, 0), close);
    return kind.choose(Reflection.erase(declared)).copy().apply(elements);
  }

  private Object array(Type element, char close) {
    List<?> elements = elements(element, close);
    Object array = Array.newInstance(Reflection.erase(element), elements.size());
    for (int i = 0; i < elements.size(); i++) {
      Array.set(array, i, elements.get(i));
    }
    return array;
  }

  private List<?> elements(Type element, char close) {
    List<@Nullable Object> elements = new ArrayList<>();
    while (!skip(close)) {
      require(elements.isEmpty() || skip(','));
      elements.add(value(element));
    }
    return elements;
  }

  private Map<?, ?> entries(Type declared) {
    Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
    while (!skip(')')) {
      require(entries.isEmpty() || skip(','));
      Map.Entry<?, ?> entry = entry(declared);
      entries.put(entry.getKey(), entry.getValue());
    }
    return entries;
  }

  private Map.Entry<?, ?> entry(Type declared) {
    Object key = value(ContainerKind.argument(declared, 0));
    require(skip('='));
    return new AbstractMap.SimpleImmutableEntry<>(key, value(ContainerKind.argument(declared, 1)));
  }

  private String bareWord() {
    int start = position;
    while (position < text.length() && !KeyWriter.isPunctuation(text.charAt(position))) {
      position++;
    }
    return text.substring(start, position);
  }

  private String restOfQuoted() {
    StringBuilder content = new StringBuilder();
    while (!skip('"')) {
      skip('\\');
      content.append(text.charAt(position++));
    }
    return content.toString();
  }

  private boolean skip(char expected) {
    boolean found = position < text.length() && text.charAt(position) == expected;
    position += found ? 1 : 0;
    return found;
  }

  private void require(boolean wellFormed) {
    if (!wellFormed) {
      throw new CodecException("The text of a key is malformed at index " + position);
    }
  }
}
