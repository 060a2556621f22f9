package io.tieredcache.spi;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Primitives;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.temporal.Temporal;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a database row, as far as an event tells them. Instances are immutable.
 *
 * @see io.tieredcache.CacheBuilder#followKey(String, Function)
 */
public final class Row {
  /** The Base64 of a positive decimal starts with a letter, so it is never taken for its digits. */
  private static final Pattern DECIMAL = Pattern.compile("-?\\d+(\\.\\d+)?");

  private static final Pattern HEX = Pattern.compile("[0-9a-f]+");

  private static final Map<Class<?>, Function<Object, Object>> CONVERSIONS =
      Map.ofEntries(
          Map.entry(String.class, Row::toText),
          Map.entry(Long.class, value -> toDecimal(value).longValueExact()),
          Map.entry(Integer.class, value -> toDecimal(value).intValueExact()),
          Map.entry(Short.class, value -> toDecimal(value).shortValueExact()),
          Map.entry(Byte.class, value -> toDecimal(value).byteValueExact()),
          Map.entry(BigInteger.class, value -> toDecimal(value).toBigIntegerExact()),
          Map.entry(BigDecimal.class, Row::toDecimal),
          Map.entry(UUID.class, Row::toUuid),
          Map.entry(byte[].class, Row::toBytes),
          Map.entry(LocalDate.class, Row::toDate),
          Map.entry(LocalDateTime.class, value -> LocalDateTime.parse((String) value)),
          Map.entry(Instant.class, value -> OffsetDateTime.parse((String) value).toInstant()));

  private final Map<String, @Nullable Object> columns;

  private final boolean hasTypes;

  private Row(Map<String, ? extends @Nullable Object> columns, boolean hasTypes) {
    this.columns = new LinkedHashMap<>(columns);
    this.hasTypes = hasTypes;
  }

  /**
   * Returns a row, for a decoder or a test.
   *
   * @param columns a null value is SQL's {@code NULL}. A column whose value is not known must be
   *     left out.
   */
  public static Row of(Map<String, ? extends @Nullable Object> columns) {
    return new Row(columns, true);
  }

  /**
   * Like {@link #of}, for values as Debezium's JSON has them without a schema. A number may then
   * stand for a date, and a text for a decimal.
   */
  public static Row withoutTypes(Map<String, ? extends @Nullable Object> columns) {
    return new Row(columns, false);
  }

  /** Returns false for a row that was made {@linkplain #withoutTypes without types}. */
  public boolean hasTypes() {
    return hasTypes;
  }

  /**
   * Returns a column's value, or null for SQL's {@code NULL}. The case of its name matters only if
   * two columns differ in nothing else.
   *
   * @param type the value's own class, or one that it converts to exactly: {@code String}, a class
   *     of whole numbers, {@code BigDecimal}, {@code UUID}, {@code byte[]}, {@code LocalDate},
   *     {@code LocalDateTime}, {@code Instant} or an enum
   * @throws IllegalArgumentException if the value is not known, or cannot be converted. The message
   *     never shows the value.
   */
  @SuppressWarnings("UnusedException") // A parser's message quotes the value.
  public <T> @Nullable T get(String column, Class<T> type) {
    Object value = columns.get(spellingOf(column));
    Class<T> wanted = Primitives.wrap(type);
    if (value == null || wanted.isInstance(value)) {
      return wanted.cast(value instanceof byte[] bytes ? bytes.clone() : value);
    }
    try {
      return wanted.cast(
          wanted.isEnum()
              ? toConstant(value, wanted)
              : requireNonNull(CONVERSIONS.get(wanted)).apply(value));
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(
          "Column %s holds a %s that cannot be read as a %s"
              .formatted(column, value.getClass().getSimpleName(), type.getSimpleName()));
    }
  }

  private String spellingOf(String column) {
    if (columns.containsKey(column)) {
      return column;
    }
    for (String known : columns.keySet()) {
      if (known.equalsIgnoreCase(column)) {
        return known;
      }
    }
    throw new IllegalArgumentException("Column " + column + " is not known of " + this);
  }

  private static String toText(Object value) {
    boolean hasOneText =
        value instanceof String
            || value instanceof UUID
            || value instanceof Boolean
            || value instanceof Temporal;
    return hasOneText ? value.toString() : toDecimal(value).toPlainString();
  }

  /** A floating-point number may have been rounded, and would then name another key. */
  private static BigDecimal toDecimal(Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal;
    } else if (value instanceof Double
        || value instanceof Float
        || !DECIMAL.matcher(value.toString()).matches()) {
      throw new IllegalArgumentException();
    }
    return new BigDecimal(value.toString());
  }

  private static UUID toUuid(Object value) {
    if (value instanceof String text && text.contains("-")) {
      return UUID.fromString(text);
    }
    ByteBuffer bytes = ByteBuffer.wrap(toBytes(value));
    if (bytes.remaining() != 2 * Long.BYTES) {
      throw new IllegalArgumentException();
    }
    return new UUID(bytes.getLong(), bytes.getLong());
  }

  /**
   * JSON carries bytes as Base64. A text that may as well be hexadecimal tells nothing for sure.
   */
  private static byte[] toBytes(Object value) {
    if (value instanceof byte[] bytes) {
      return bytes;
    } else if (HEX.matcher((String) value).matches()) {
      throw new IllegalArgumentException();
    }
    return Base64.getDecoder().decode((String) value);
  }

  private static LocalDate toDate(Object value) {
    return value instanceof String text
        ? LocalDate.parse(text)
        : LocalDate.ofEpochDay(toDecimal(value).intValueExact());
  }

  private static Object toConstant(Object name, Class<?> type) {
    return Arrays.stream(type.getEnumConstants())
        .filter(constant -> ((Enum<?>) constant).name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  /** Lists the columns, and none of their values. */
  @Override
  public String toString() {
    return "Row" + columns.keySet();
  }
}
