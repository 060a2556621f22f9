package io.tieredcache.internal.rows;

import static java.time.ZoneOffset.UTC;

import com.google.common.collect.Range;
import io.tieredcache.spi.Row;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * The values that a column may hold, for a key or tag that would fit any of them.
 *
 * <p>Without a schema, 19782 may be a number or a date, and "BOI=" a text or a decimal. Clearing at
 * each such doubt would empty the cache for most ids, so all readings are invalidated instead. A
 * wrong one costs at most a miss, and the bounds below keep those few.
 */
final class ColumnReadings {
  private static final Range<Long> EPOCH_DAYS =
      Range.closedOpen(
          LocalDate.of(1900, 1, 1).toEpochDay(), LocalDate.of(2200, 1, 1).toEpochDay());
  private static final List<ChronoUnit> TIMESTAMP_UNITS =
      List.of(ChronoUnit.MILLIS, ChronoUnit.MICROS);
  private static final Range<Instant> TIMESTAMPS =
      Range.closedOpen(
          Instant.parse("1980-01-01T00:00:00Z"), Instant.parse("2200-01-01T00:00:00Z"));
  private static final Pattern ZONED_TIMESTAMP = Pattern.compile("\\d{4}-\\d\\d-\\d\\dT.+");

  /** These are up to 9 bytes, which hold any decimal of 21 digits. */
  private static final Pattern BASE64_DECIMAL =
      Pattern.compile("([A-Za-z0-9+/]{4}){0,2}[A-Za-z0-9+/]{2}([A-Za-z0-9+/][A-Za-z0-9+/=]|==)");

  private static final Pattern BASE64_UUID = Pattern.compile("[A-Za-z0-9+/]{22}==");
  private static final int MAX_SCALE = 4;

  private ColumnReadings() {}

  /** Returns none for SQL's {@code NULL}, and throws if the row does not tell the column. */
  static List<Object> of(Row row, String column) {
    Object value = row.get(column, Object.class);
    if (value == null) {
      return List.of();
    } else if (row.hasTypes()) {
      return List.of(value);
    }
    List<Object> readings = new ArrayList<>(List.of(value));
    if (value instanceof Long number) {
      addReadingsOf(number, readings);
    } else if (value instanceof String text) {
      addReadingsOf(text, readings);
    }
    return readings;
  }

  /** Throws if the value has no certain text, as with bytes or a rounded number. */
  static String textOf(Object reading) {
    return String.valueOf(Row.of(Map.of("value", reading)).get("value", String.class));
  }

  private static void addReadingsOf(long number, List<Object> readings) {
    if (EPOCH_DAYS.contains(number)) {
      readings.add(LocalDate.ofEpochDay(number));
    }
    for (ChronoUnit unit : TIMESTAMP_UNITS) {
      Instant time = Instant.EPOCH.plus(number, unit);
      if (TIMESTAMPS.contains(time)) {
        readings.add(LocalDateTime.ofInstant(time, UTC));
      }
    }
  }

  private static void addReadingsOf(String text, List<Object> readings) {
    if (BASE64_DECIMAL.matcher(text).matches()) {
      BigInteger unscaled = new BigInteger(Base64.getDecoder().decode(text));
      for (int scale = 0; scale <= MAX_SCALE; scale++) {
        readings.add(new BigDecimal(unscaled, scale));
      }
    } else if (BASE64_UUID.matcher(text).matches()) {
      ByteBuffer bytes = ByteBuffer.wrap(Base64.getDecoder().decode(text));
      readings.add(new UUID(bytes.getLong(), bytes.getLong()));
    } else if (ZONED_TIMESTAMP.matcher(text).matches()) {
      try {
        readings.add(OffsetDateTime.parse(text).toInstant());
      } catch (DateTimeParseException e) {
        // It is only a text, then.
      }
    }
  }
}
