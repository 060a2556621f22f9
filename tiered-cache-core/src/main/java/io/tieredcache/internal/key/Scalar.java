package io.tieredcache.internal.key;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toUnmodifiableMap;

import com.google.common.net.InetAddresses;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Reflection;
import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Currency;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** A part of a key that has no parts of its own, with its one text for each value. */
@SuppressWarnings("JavaUtilDate")
record Scalar(Class<?> type, Function<Object, String> printer, Function<String, Object> parser) {
  private static final HexFormat HEX = HexFormat.of();

  /** The instances of these types have classes of the JDK's own choosing. */
  private static final List<Class<?>> FAMILIES =
      List.of(
          ZoneId.class,
          InetAddress.class,
          Path.class,
          Charset.class,
          TimeZone.class,
          ByteBuffer.class);

  private static final List<Scalar> BUILT_IN =
      List.of(
          of(String.class, text -> text),
          of(Boolean.class, Boolean::valueOf),
          of(Character.class, text -> text.charAt(0)),
          of(Byte.class, Byte::valueOf),
          of(Short.class, Short::valueOf),
          of(Integer.class, Integer::valueOf),
          of(Long.class, Long::valueOf),
          of(Float.class, value -> decimal(value, 6, Float::parseFloat), Float::valueOf),
          of(Double.class, value -> decimal(value, 15, Double::parseDouble), Double::valueOf),
          of(BigInteger.class, BigInteger::new),
          of(BigDecimal.class, BigDecimal::new),
          of(UUID.class, UUID::fromString),
          of(Currency.class, Currency::getInstance),
          of(
              Locale.class,
              readBack(Locale::toLanguageTag, Locale::forLanguageTag),
              Locale::forLanguageTag),
          of(Instant.class, Instant::parse),
          of(Duration.class, Duration::parse),
          of(Period.class, Period::parse),
          of(LocalDate.class, LocalDate::parse),
          of(LocalTime.class, LocalTime::parse),
          of(LocalDateTime.class, LocalDateTime::parse),
          of(OffsetTime.class, OffsetTime::parse),
          of(OffsetDateTime.class, OffsetDateTime::parse),
          of(ZonedDateTime.class, ZonedDateTime::parse),
          of(MonthDay.class, MonthDay::parse),
          of(Year.class, text -> Year.of(Integer.parseInt(text))),
          of(YearMonth.class, Scalar::yearMonth, YearMonth::parse),
          of(ZoneId.class, ZoneId::of),
          of(ZoneOffset.class, ZoneOffset::of),
          of(URI.class, AddressText::print, URI::create),
          of(InetAddress.class, AddressText::print, InetAddresses::forString),
          of(InetSocketAddress.class, AddressText::print, AddressText::parseSocket),
          of(File.class, File::new),
          of(Path.class, readBack(Path::toString, Path::of), Path::of),
          of(Charset.class, Charset::name, Charset::forName),
          of(
              TimeZone.class,
              readBack(TimeZone::getID, TimeZone::getTimeZone),
              TimeZone::getTimeZone),
          of(
              BitSet.class,
              bits -> HEX.formatHex(bits.toByteArray()),
              text -> BitSet.valueOf(HEX.parseHex(text))),
          of(ByteBuffer.class, Scalar::remainingBytes, text -> ByteBuffer.wrap(HEX.parseHex(text))),
          of(Date.class, Scalar::instant, text -> new Date(millis(text))),
          of(java.sql.Date.class, Scalar::instant, text -> new java.sql.Date(millis(text))),
          of(Time.class, Scalar::instant, text -> new Time(millis(text))),
          of(
              Timestamp.class,
              value -> value.toInstant().toString(),
              text -> Timestamp.from(Instant.parse(text))));

  private static final Map<Class<?>, Scalar> BY_TYPE =
      BUILT_IN.stream().collect(toUnmodifiableMap(Scalar::type, scalar -> scalar));

  private static final Map<String, Scalar> BY_TAG =
      BUILT_IN.stream()
          .filter(scalar -> scalar.type != java.sql.Date.class && scalar.type != Time.class)
          .collect(toUnmodifiableMap(scalar -> scalar.type.getSimpleName(), scalar -> scalar));

  private static final ClassValue<Scalar> ENUMS =
      new ClassValue<>() {
        @Override
        protected Scalar computeValue(Class<?> type) {
          Map<String, Object> constants =
              Arrays.stream(type.getEnumConstants())
                  .collect(toUnmodifiableMap(value -> ((Enum<?>) value).name(), value -> value));
          return new Scalar(
              type, value -> ((Enum<?>) value).name(), name -> requireNonNull(constants.get(name)));
        }
      };

  private static final ClassValue<Class<?>> FAMILY_OF =
      new ClassValue<>() {
        @Override
        protected Class<?> computeValue(Class<?> type) {
          return BY_TYPE.containsKey(type) || !Reflection.isJdk(type)
              ? type
              : FAMILIES.stream()
                  .filter(family -> family.isAssignableFrom(type))
                  .findAny()
                  .orElse(type);
        }
      };

  /** Returns the scalar for a place declared with this type, which must not be primitive. */
  static @Nullable Scalar declared(Class<?> type) {
    Scalar builtIn = BY_TYPE.get(type);
    return builtIn == null && type.isEnum() ? ENUMS.get(type) : builtIn;
  }

  /** Returns the scalar that a value shares with all the values equal to it. */
  static @Nullable Scalar holding(Object value) {
    Class<?> type = value.getClass();
    if (value instanceof Enum<?> constant) {
      return ENUMS.get(constant.getDeclaringClass());
    } else if (type == java.sql.Date.class || type == Time.class) {
      return BY_TYPE.get(Date.class);
    }
    return BY_TYPE.get(FAMILY_OF.get(type));
  }

  static @Nullable Scalar tagged(String tag) {
    return BY_TAG.get(tag);
  }

  String print(Object value) {
    // A subclass may have its own idea of equality, as Timestamp does.
    if (value.getClass() != type
        && (!type.isInstance(value) || value instanceof Timestamp || holding(value) == null)) {
      throw CodecException.ofKey(value.getClass(), "it is not a plain " + type.getName());
    }
    return printer.apply(value);
  }

  Object parse(String text) {
    return parser.apply(text);
  }

  private static <T> Scalar of(Class<T> type, Function<String, T> parser) {
    return of(type, Object::toString, parser);
  }

  private static <T> Scalar of(
      Class<T> type, Function<T, String> printer, Function<String, T> parser) {
    return new Scalar(type, value -> printer.apply(type.cast(value)), parser::apply);
  }

  /** Rounds to as few digits as read back exactly. {@code Double.toString} changed in Java 19. */
  private static String decimal(double value, int fewestDigits, ToDoubleFunction<String> parser) {
    if (value == 0) {
      return 1 / value < 0 ? "-0" : "0";
    } else if (!Double.isFinite(value)) {
      return Double.toString(value);
    }
    BigDecimal exact = new BigDecimal(value);
    for (int digits = fewestDigits; ; digits++) {
      BigDecimal rounded =
          exact.round(new MathContext(digits, RoundingMode.HALF_EVEN)).stripTrailingZeros();
      boolean wholeAndShort = rounded.scale() < 0 && Math.abs(value) < 1e21;
      String text = wholeAndShort ? rounded.toPlainString() : rounded.toString();
      if (parser.applyAsDouble(text) == value) {
        return text;
      }
    }
  }

  /** Returns a printer that refuses the values that their text does not stand for. */
  private static <T> Function<T, String> readBack(
      Function<T, String> printer, Function<String, T> parser) {
    return value -> {
      String text = printer.apply(value);
      if (!parser.apply(text).equals(value)) {
        throw CodecException.ofKey(value.getClass(), "no text stands for this one alone");
      }
      return text;
    };
  }

  private static String remainingBytes(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return HEX.formatHex(bytes);
  }

  /** {@code YearMonth.toString} omits the sign that its parser wants after the year 9999. */
  private static String yearMonth(YearMonth value) {
    return value.getYear() > 9999 ? "+" + value : value.toString();
  }

  private static String instant(Date date) {
    return Instant.ofEpochMilli(date.getTime()).toString();
  }

  private static long millis(String text) {
    return Instant.parse(text).toEpochMilli();
  }
}
