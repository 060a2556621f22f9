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
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * The values that a column may hold, for a key or tag that would fit any of them.
 *
 * <p>Without a schema, 19782 may be a number or a date, and "BOI=" a text or a decimal. Clearing at
 * each such doubt would empty the cache for most ids, so all readings are invalidated instead. A
 * wrong one costs at most a miss, and the bounds below keep those few. An entry whose text lies
 * beyond them bears a {@link CatchAll}.
 */
final class ColumnReadings {
  private static final Range<Long> EPOCH_DAYS =
      Range.closedOpen(
          LocalDate.of(1900, 1, 1).toEpochDay(), LocalDate.of(2200, 1, 1).toEpochDay());
  private static final List<ChronoUnit> TIMESTAMP_UNITS =
      List.of(ChronoUnit.MILLIS, ChronoUnit.MICROS, ChronoUnit.NANOS);
  private static final Range<Instant> TIMESTAMPS =
      Range.closedOpen(
          Instant.parse("1980-01-01T00:00:00Z"), Instant.parse("2200-01-01T00:00:00Z"));

  /** Hexadecimal ids are common, and the Base64 of 12 bytes looks like one once in 4 billion. */
  private static final Pattern BASE64 = Pattern.compile("(?![0-9a-f]{16,}$)[A-Za-z0-9+/]+={0,2}");

  /** These hold any decimal of 21 digits. */
  private static final int MAX_DECIMAL_BYTES = 9;

  private static final int MAX_SCALE = 4;
  private static final String DATE = "[-+]?\\d{4,}-\\d\\d-\\d\\d";
  private static final String TIME = "\\d\\d:\\d\\d(:\\d\\d(\\.\\d+)?)?";
  private static final String OFFSET = "(Z|[-+]\\d\\d:\\d\\d)";

  /** Debezium writes these two with schemas too: for a zone, or in its mode {@code isostring}. */
  private static final Pattern ZONED_DATE = Pattern.compile(DATE + "(T" + TIME + ")?" + OFFSET);

  private static final Pattern ZONED_TIME = Pattern.compile(TIME + OFFSET);

  /**
   * Matches the texts of the values that are never a reading: those beyond the bounds above, and
   * times of day, whose numbers are those of most ids.
   */
  static final String UNREAD_TEXT =
      String.join(
          "|",
          TIME + OFFSET + "?",
          "(?!(19|2[01])\\d\\d-)" + DATE,
          "(?!(19[89]|2[01]\\d)\\d-)" + DATE + "T" + TIME,
          "-?\\d+\\.\\d{5,}",
          "-?\\d{22,}",
          "-?(?=[\\d.]{23})\\d+\\.\\d+");

  private ColumnReadings() {}

  /** Returns none for SQL's {@code NULL}, and throws if the row does not tell the column. */
  static List<Object> of(Row row, String column) {
    Object value = row.get(column, Object.class);
    if (value == null) {
      return List.of();
    }
    List<Object> readings = new ArrayList<>(List.of(value));
    if (value instanceof String text && ZONED_DATE.matcher(text).matches()) {
      addReadingsOfZoned(text, readings);
    } else if (!row.hasTypes() && value instanceof Long number) {
      addReadingsOf(number, readings);
    } else if (!row.hasTypes() && value instanceof String text && isBase64(text)) {
      addReadingsOf(Base64.getDecoder().decode(text), readings);
    }
    return readings;
  }

  /** Returns whether the column's real value may have an {@link #UNREAD_TEXT}. */
  static boolean mayBeIncomplete(Row row, String column) {
    Object value = row.get(column, Object.class);
    return value instanceof String text
        ? ZONED_TIME.matcher(text).matches() || (!row.hasTypes() && isBase64(text))
        : !row.hasTypes() && value instanceof Long;
  }

  static List<String> textsOf(Row row, String column) {
    return of(row, column).stream().map(ColumnReadings::textOf).distinct().toList();
  }

  /** Throws if the value has no certain text, as with bytes or a rounded number. */
  private static String textOf(Object reading) {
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

  private static boolean isBase64(String text) {
    return text.length() % 4 == 0 && BASE64.matcher(text).matches();
  }

  private static void addReadingsOf(byte[] bytes, List<Object> readings) {
    readings.add(HexFormat.of().formatHex(bytes));
    readings.add(HexFormat.of().withUpperCase().formatHex(bytes));
    readings.add(Base64.getUrlEncoder().encodeToString(bytes));
    readings.add(Base64.getUrlEncoder().withoutPadding().encodeToString(bytes));
    if (bytes.length <= MAX_DECIMAL_BYTES) {
      for (int scale = 0; scale <= MAX_SCALE; scale++) {
        readings.add(new BigDecimal(new BigInteger(bytes), scale));
      }
    } else if (bytes.length == 2 * Long.BYTES) {
      ByteBuffer halves = ByteBuffer.wrap(bytes);
      readings.add(new UUID(halves.getLong(), halves.getLong()));
    }
  }

  private static void addReadingsOfZoned(String text, List<Object> readings) {
    try {
      if (text.contains("T")) {
        OffsetDateTime time = OffsetDateTime.parse(text);
        readings.add(time.toInstant());
        readings.add(time.toLocalDateTime());
      } else {
        readings.add(LocalDate.parse(text, DateTimeFormatter.ISO_OFFSET_DATE));
      }
    } catch (DateTimeParseException e) {
      // It is only a text, then.
    }
  }
}
