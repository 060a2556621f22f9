package io.tieredcache.internal.types;

import static java.util.stream.Collectors.toUnmodifiableSet;

import com.google.common.collect.ImmutableCollection;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Ordering;
import com.google.common.primitives.Primitives;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.AbstractMap;
import java.util.BitSet;
import java.util.Calendar;
import java.util.Collection;
import java.util.Collections;
import java.util.Currency;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TimeZone;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The JDK's value types: classes that only hold data, so that any cache may hold them. */
public final class JdkCatalog {
  private static final Set<Class<?>> IMMUTABLE =
      Set.of(
          String.class,
          BigInteger.class,
          BigDecimal.class,
          MathContext.class,
          UUID.class,
          URI.class,
          Locale.class,
          Currency.class,
          Pattern.class,
          Class.class,
          StackTraceElement.class,
          OptionalInt.class,
          OptionalLong.class,
          OptionalDouble.class);

  private static final List<Class<?>> IMMUTABLE_FAMILIES =
      List.of(ZoneId.class, Charset.class, InetAddress.class, InetSocketAddress.class, Path.class);

  private static final List<Class<?>> MUTABLE_FAMILIES =
      List.of(
          Date.class,
          Calendar.class,
          TimeZone.class,
          BitSet.class,
          StringBuilder.class,
          StringBuffer.class,
          Optional.class,
          AtomicBoolean.class,
          AtomicInteger.class,
          AtomicLong.class,
          AtomicReference.class,
          String.CASE_INSENSITIVE_ORDER.getClass(),
          Collections.reverseOrder().getClass(),
          Collections.reverseOrder(String.CASE_INSENSITIVE_ORDER).getClass());

  /** Java's serialization writes these in place of some value types, or along with them. */
  private static final Set<String> STAND_INS =
      Set.of(
          "java.time.Ser",
          "java.time.chrono.Ser",
          "java.util.CollSer",
          "java.util.EnumSet$SerializationProxy",
          "java.util.concurrent.ConcurrentHashMap$Segment");

  private static final Set<Class<?>> FROZEN_CONTAINERS =
      Stream.of(
              List.of(),
              List.of(1),
              List.of(1, 2, 3).subList(0, 2),
              Set.of(),
              Set.of(1),
              Map.of(),
              Map.of(1, 1),
              Collections.emptyList(),
              Collections.emptySet(),
              Collections.emptyMap(),
              Collections.singletonList(1),
              Collections.singleton(1),
              Collections.singletonMap(1, 1),
              Map.entry(1, 1),
              new AbstractMap.SimpleImmutableEntry<>(1, 1),
              Optional.empty())
          .map(Object::getClass)
          .collect(toUnmodifiableSet());

  private JdkCatalog() {}

  /** Returns whether every instance of exactly this class is deeply immutable. */
  public static boolean isImmutable(Class<?> type) {
    if (Primitives.unwrap(type).isPrimitive() || IMMUTABLE.contains(type)) {
      return true;
    }
    return Reflection.isJdk(type) && (isDateOrAmount(type) || isAmong(IMMUTABLE_FAMILIES, type));
  }

  /** Returns whether this is a container whose contents nobody can add to, remove or replace. */
  public static boolean isFrozenContainer(Class<?> type) {
    return FROZEN_CONTAINERS.contains(type)
        || ImmutableCollection.class.isAssignableFrom(type)
        || ImmutableMap.class.isAssignableFrom(type);
  }

  public static boolean isValueType(Class<?> type) {
    if (isImmutable(type) || isFrozenContainer(type) || type == Ordering.natural().getClass()) {
      return true;
    }
    return Reflection.isJdk(type)
        && (type == Object.class
            || Enum.class.isAssignableFrom(type)
            || isContainer(type)
            || isAmong(MUTABLE_FAMILIES, type)
            || type.getPackageName().equals("java.util.concurrent.locks")
            || STAND_INS.contains(type.getName()));
  }

  private static boolean isDateOrAmount(Class<?> type) {
    return (type.getPackageName().equals("java.time")
            || type.getPackageName().equals("java.time.chrono"))
        && isAmong(List.of(TemporalAccessor.class, TemporalAmount.class), type);
  }

  private static boolean isContainer(Class<?> type) {
    return (type.getPackageName().equals("java.util")
            || type.getPackageName().equals("java.util.concurrent"))
        && isAmong(List.of(Collection.class, Map.class, Map.Entry.class), type);
  }

  private static boolean isAmong(List<Class<?>> families, Class<?> type) {
    return families.stream().anyMatch(family -> family.isAssignableFrom(type));
  }
}
