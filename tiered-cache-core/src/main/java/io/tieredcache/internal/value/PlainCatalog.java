package io.tieredcache.internal.value;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.primitives.Primitives;
import io.tieredcache.internal.fory.PrivateAccess;
import io.tieredcache.internal.types.JdkCatalog;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.sql.Time;
import java.sql.Timestamp;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Currency;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The library classes that Fory keeps exactly. Any class that is not listed takes the JDK's
 * serialization, which is slower and never wrong. Add one only together with samples in the
 * differential test.
 */
@SuppressWarnings("JdkObsolete") // Applications hold such classes.
final class PlainCatalog {
  private static final Set<Class<?>> LEAVES =
      Set.of(
          Object.class,
          String.class,
          BigInteger.class,
          BigDecimal.class,
          AtomicBoolean.class,
          AtomicInteger.class,
          AtomicLong.class,
          OptionalInt.class,
          OptionalLong.class,
          OptionalDouble.class,
          UUID.class,
          URI.class,
          Locale.class,
          Currency.class,
          Date.class,
          java.sql.Date.class,
          Time.class,
          Timestamp.class);

  private static final List<Class<?>> CONTAINERS =
      Stream.of(
              new ArrayList<>(),
              new LinkedList<>(),
              new ArrayDeque<>(),
              new CopyOnWriteArrayList<>(),
              new HashSet<>(),
              new LinkedHashSet<>(),
              new HashMap<>(),
              new ConcurrentHashMap<>(),
              List.of(),
              List.of(1),
              Set.of(),
              Set.of(1),
              Map.of(),
              Map.of(1, 1),
              Map.entry(1, 1),
              Collections.emptyList(),
              Collections.emptySet(),
              Collections.emptyMap(),
              Collections.singletonList(1),
              Collections.singleton(1),
              Collections.singletonMap(1, 1),
              Optional.empty(),
              ImmutableList.of(),
              ImmutableList.of(1),
              ImmutableSet.of(),
              ImmutableSet.of(1))
          .<Class<?>>map(Object::getClass)
          .toList();

  private PlainCatalog() {}

  /** Returns whether Fory keeps every instance of this class, and none of them holds an object. */
  static boolean isLeaf(Class<?> type) {
    return Primitives.unwrap(type).isPrimitive()
        || LEAVES.contains(type)
        || (type.getPackageName().equals("java.time")
            && Modifier.isFinal(type.getModifiers())
            && JdkCatalog.isImmutable(type))
        || Enum.class.isAssignableFrom(type)
        || (type.isArray() && type.getComponentType().isPrimitive());
  }

  /**
   * Returns which instances of a container class Fory keeps, provided that it keeps their contents,
   * or null if it keeps none.
   */
  static @Nullable Predicate<Object> keptContainers(Class<?> type) {
    if (type.isArray() || CONTAINERS.contains(type) || PrivateAccess.unwrapper(type) != null) {
      return container -> true;
    } else if (type == LinkedHashMap.class) {
      return map -> !PrivateAccess.isInAccessOrder((LinkedHashMap<?, ?>) map);
    } else if (type == TreeSet.class) {
      return set -> ((SortedSet<?>) set).comparator() == null;
    } else if (type == TreeMap.class) {
      return map -> ((SortedMap<?, ?>) map).comparator() == null;
    } else if (type == EnumMap.class) {
      // An empty one does not show the class of its keys, which the reader must be allowed.
      return map -> !((Map<?, ?>) map).isEmpty();
    } else if (EnumSet.class.isAssignableFrom(type)) {
      return set -> !((Collection<?>) set).isEmpty();
    }
    return null;
  }
}
