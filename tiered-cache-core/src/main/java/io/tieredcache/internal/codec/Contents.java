package io.tieredcache.internal.codec;

import static java.util.Collections.singletonList;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.apache.fory.memory.MemoryUtils;
import org.apache.fory.reflect.FieldAccessor;
import org.jspecify.annotations.Nullable;

/** Finds the objects inside a container, whose fields are its own business. */
@SuppressWarnings("JdkObsolete") // A LinkedList has a wrapper class of its own.
final class Contents {
  /**
   * The field in which each of the JDK's common wrappers holds what it wraps. Like {@code
   * accessOrder}, these belong to the documented serial form, so no version of Java renames them.
   */
  private static final Map<Class<?>, String> WRAPPERS =
      Map.of(
          Collections.unmodifiableCollection(List.of()).getClass(), "c",
          Collections.unmodifiableList(new ArrayList<>()).getClass(), "c",
          Collections.unmodifiableList(new LinkedList<>()).getClass(), "c",
          Collections.unmodifiableSet(Set.of()).getClass(), "c",
          Collections.unmodifiableMap(Map.of()).getClass(), "m",
          Arrays.asList().getClass(), "a");

  private static final @Nullable FieldAccessor ACCESS_ORDER =
      MemoryUtils.JDK_COLLECTION_FIELD_ACCESS ? field(LinkedHashMap.class, "accessOrder") : null;

  private Contents() {}

  /**
   * Returns a function from an instance of this class to a {@code Collection} or {@code Map} of
   * what it holds, or null if the class is no container.
   */
  static @Nullable Function<Object, Object> of(Class<?> type) {
    if (isWrapper(type)) {
      FieldAccessor wrapped = field(type, WRAPPERS.getOrDefault(type, ""));
      return wrapper -> singletonList(wrapped.getObject(wrapper));
    } else if (Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type)) {
      return container -> container;
    } else if (Object[].class.isAssignableFrom(type)) {
      return array -> Arrays.asList((Object[]) array);
    } else if (type == Optional.class) {
      return optional -> singletonList(((Optional<?>) optional).orElse(null));
    } else if (AtomicReference.class.isAssignableFrom(type)) {
      return reference -> singletonList(((AtomicReference<?>) reference).get());
    } else if (Map.Entry.class.isAssignableFrom(type)) {
      return entry -> partsOf((Map.Entry<?, ?>) entry);
    } else if (Throwable.class.isAssignableFrom(type)) {
      return failure -> partsOf((Throwable) failure);
    }
    return null;
  }

  /** Returns whether this class wraps another container, at which Fory and this class can look. */
  static boolean isWrapper(Class<?> type) {
    return MemoryUtils.JDK_COLLECTION_FIELD_ACCESS && WRAPPERS.containsKey(type);
  }

  /** Returns whether a {@code LinkedHashMap} is known not to reorder itself when it is read. */
  static boolean isInInsertionOrder(Object map) {
    return ACCESS_ORDER != null && !ACCESS_ORDER.getBoolean(map);
  }

  private static List<?> partsOf(Map.Entry<?, ?> entry) {
    return Arrays.asList(entry.getKey(), entry.getValue());
  }

  private static List<?> partsOf(Throwable failure) {
    return Arrays.asList(failure.getMessage(), failure.getCause(), failure.getSuppressed());
  }

  private static FieldAccessor field(Class<?> type, String name) {
    try {
      return FieldAccessor.createAccessor(type.getDeclaredField(name));
    } catch (NoSuchFieldException inherited) {
      return field(type.getSuperclass(), name);
    }
  }
}
