package io.tieredcache.internal.codec;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableCollection;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Multimap;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Comparator;
import java.util.Date;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kotlin.Lazy;
import kotlin.Unit;

/**
 * Describes all that a caller can observe of a value, in a text that is equal in every JVM. It
 * shares no code with the codec, whose own comparison it checks.
 */
@SuppressWarnings({"JavaUtilDate", "ByteBufferBackingArray"})
final class Descriptions {
  private final List<Object> path = new ArrayList<>();

  private Descriptions() {}

  static String describe(Object value) {
    return new Descriptions().of(value);
  }

  private String of(Object value) {
    if (value == null) {
      return "null";
    }
    for (int i = 0; i < path.size(); i++) {
      if (path.get(i) == value) {
        return "up " + (path.size() - i);
      }
    }
    path.add(value);
    String name = value.getClass().isHidden() ? "lambda" : value.getClass().getName();
    String text = name + '(' + stateOf(value) + ownFieldsOf(value) + ')';
    path.remove(path.size() - 1);
    return text;
  }

  @SuppressWarnings("unchecked")
  private String stateOf(Object value) {
    if (value instanceof Collection<?> collection) {
      Object order = value instanceof SortedSet<?> set ? set.comparator() : null;
      return of(order) + join(collection.stream().map(this::of), hasOrder(value));
    } else if (value instanceof Map<?, ?> map) {
      Object order = value instanceof SortedMap<?, ?> sorted ? sorted.comparator() : null;
      Stream<String> entries = map.entrySet().stream().map(this::entry);
      return of(order) + join(entries, hasOrder(value)) + reordersWhenRead(map);
    } else if (value.getClass().isArray()) {
      return join(
          IntStream.range(0, Array.getLength(value)).mapToObj(i -> of(Array.get(value, i))), true);
    } else if (value instanceof Map.Entry<?, ?> entry) {
      return entry(entry);
    } else if (value instanceof Optional<?> optional) {
      return of(optional.orElse(null));
    } else if (value instanceof AtomicReference<?> reference) {
      return of(reference.get());
    } else if (value instanceof Multimap<?, ?> multimap) {
      return join(multimap.entries().stream().map(this::entry), true);
    } else if (value instanceof Throwable failure) {
      return failure.getMessage()
          + of(failure.getCause())
          + of(failure.getSuppressed())
          + Arrays.toString(failure.getStackTrace());
    } else if (value instanceof Comparator<?> order && !(value instanceof Enum)) {
      Comparator<String> strings = (Comparator<String>) order;
      return Integer.signum(strings.compare("a", "B"))
          + ","
          + Integer.signum(strings.compare("b", "aa"));
    }
    return leaf(value);
  }

  private static String leaf(Object value) {
    if (value instanceof Pattern pattern) {
      return pattern
          + " "
          + pattern.matcher("KEY-a").matches()
          + pattern.matcher("key-A").matches();
    } else if (value instanceof Calendar calendar) {
      return calendar.getTimeInMillis()
          + calendar.getTimeZone().getID()
          + calendar.get(Calendar.YEAR)
          + "/"
          + calendar.get(Calendar.DAY_OF_MONTH)
          + calendar.isLenient()
          + calendar.getFirstDayOfWeek();
    } else if (value instanceof Date date) {
      return date.getTime() + " " + (date instanceof java.sql.Timestamp time ? time.getNanos() : 0);
    } else if (value instanceof ByteBuffer buffer) {
      return buffer + " " + buffer.order() + Arrays.toString(buffer.array());
    } else if (value instanceof String || value instanceof Character) {
      return value
          .toString()
          .chars()
          .mapToObj(c -> c < 127 && c > 31 ? "" + (char) c : "#" + c)
          .collect(joining());
    } else if (value instanceof Lazy<?> lazy) {
      return String.valueOf(lazy.getValue());
    } else if (value instanceof JsonNode tree) {
      return tree + " " + tree.hashCode();
    } else if (value instanceof Corpus.State || value instanceof Unit) {
      return List.of(Corpus.Suspended.INSTANCE, Corpus.Level.LOW, Corpus.Level.HIGH, Unit.INSTANCE)
              .indexOf(value)
          + " by identity";
    }
    return (isOurs(value.getClass()) && !(value instanceof Enum))
            || value.getClass() == Object.class
        ? ""
        : value.toString();
  }

  private String ownFieldsOf(Object value) {
    List<String> fields = new ArrayList<>();
    for (Class<?> owner = value.getClass(); isOurs(owner); owner = owner.getSuperclass()) {
      for (Field field : owner.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) {
          field.setAccessible(true);
          fields.add(field.getName() + '=' + of(read(field, value)));
        }
      }
    }
    return fields.stream().sorted().collect(joining(" "));
  }

  private static Object read(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  private static boolean isOurs(Class<?> type) {
    return type.getName().startsWith("io.tieredcache") && !type.isHidden();
  }

  private String entry(Map.Entry<?, ?> entry) {
    return of(entry.getKey()) + '=' + of(entry.getValue());
  }

  private static boolean hasOrder(Object container) {
    return Stream.of(
                List.class,
                Deque.class,
                LinkedHashSet.class,
                LinkedHashMap.class,
                SortedSet.class,
                SortedMap.class,
                ImmutableCollection.class,
                ImmutableMap.class)
            .anyMatch(ordered -> ordered.isInstance(container))
        || container.getClass().getName().contains("Unmodifiable");
  }

  @SuppressWarnings("unchecked")
  private static String reordersWhenRead(Map<?, ?> map) {
    if (!(map instanceof LinkedHashMap<?, ?> linked) || map.size() < 2) {
      return "";
    }
    Map<Object, ?> probe = (Map<Object, ?>) linked.clone();
    Object first = probe.keySet().iterator().next();
    var unused = probe.get(first);
    return probe.keySet().iterator().next() == first ? "" : " in access order";
  }

  private static String join(Stream<String> parts, boolean ordered) {
    return (ordered ? parts : parts.sorted()).collect(joining(",", "[", "]"));
  }
}
