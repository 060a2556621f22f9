package io.tieredcache.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.ZoneOffset.UTC;
import static java.time.temporal.ChronoUnit.MICROS;
import static java.time.temporal.ChronoUnit.MILLIS;
import static java.time.temporal.ChronoUnit.NANOS;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.tieredcache.spi.Row;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A structure as Kafka Connect's JSON converter writes it.
 *
 * @param fields JSON's values as maps, lists, strings, booleans, longs and decimals
 * @param schema empty if the converter writes none
 */
record ConnectJson(Map<?, ?> fields, Map<?, ?> schema) {
  private static final JsonFactory JSON = new JsonFactory();

  /** What Debezium writes for a large value that an update has left alone, as text and as bytes. */
  private static final String UNAVAILABLE = "__debezium_unavailable_value";

  private static final Set<String> PLACEHOLDERS =
      Set.of(UNAVAILABLE, Base64.getEncoder().encodeToString(UNAVAILABLE.getBytes(UTF_8)));

  /** Returns null for JSON's null, which some converters write in place of no bytes. */
  static @Nullable ConnectJson parse(byte @Nullable [] bytes) throws IOException {
    if (bytes == null) {
      return null;
    }
    try (JsonParser json = JSON.createParser(bytes)) {
      Object root = readValue(json, json.nextToken());
      if (json.nextToken() != null) {
        throw new IOException("The record holds more than one value");
      }
      Object schema = null;
      if (root instanceof Map<?, ?> both && isEnvelope(both)) {
        schema = both.get("schema");
        root = both.get("payload");
      }
      if (root != null && !(root instanceof Map)) {
        throw new IOException("The record holds no object");
      }
      return root == null ? null : new ConnectJson((Map<?, ?>) root, asMap(schema));
    }
  }

  private static boolean isEnvelope(Map<?, ?> root) {
    Object schema = root.get("schema");
    return root.keySet().equals(Set.of("schema", "payload"))
        && (schema == null || schema instanceof Map);
  }

  private static @Nullable Object readValue(JsonParser json, @Nullable JsonToken token)
      throws IOException {
    if (token == JsonToken.START_OBJECT) {
      Map<String, @Nullable Object> fields = new LinkedHashMap<>();
      for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
        fields.put(name, readValue(json, json.nextToken()));
      }
      return fields;
    } else if (token == JsonToken.START_ARRAY) {
      List<@Nullable Object> items = new ArrayList<>();
      while (json.nextToken() != JsonToken.END_ARRAY) {
        items.add(readValue(json, json.currentToken()));
      }
      return items;
    } else if (token == null) {
      throw new IOException("The record ends too soon");
    }
    return switch (token) {
      case VALUE_NULL -> null;
      case VALUE_TRUE, VALUE_FALSE -> json.getBooleanValue();
      case VALUE_NUMBER_FLOAT -> json.getDecimalValue();
      case VALUE_NUMBER_INT ->
          json.getNumberType() == JsonParser.NumberType.BIG_INTEGER
              ? json.getDecimalValue()
              : (Object) json.getLongValue();
      default -> json.getText();
    };
  }

  private static Map<?, ?> asMap(@Nullable Object value) {
    return value instanceof Map<?, ?> map ? map : Map.of();
  }

  /** Returns a nested structure, or null if the field is null or missing. */
  @Nullable ConnectJson struct(String name) {
    Map<?, ?> nested = (Map<?, ?>) fields.get(name);
    return nested == null ? null : new ConnectJson(nested, asMap(fieldSchemas().get(name)));
  }

  private Map<Object, Object> fieldSchemas() {
    Map<Object, Object> byName = new HashMap<>();
    if (schema.get("fields") instanceof List<?> all) {
      all.forEach(field -> byName.put(asMap(field).get("field"), field));
    }
    return byName;
  }

  /** Returns the fields as Java's values. One whose value cannot be told is left out. */
  Row toRow() {
    Map<Object, Object> schemas = fieldSchemas();
    Map<String, @Nullable Object> columns = new LinkedHashMap<>();
    fields.forEach(
        (name, value) -> {
          try {
            if (value == null) {
              columns.put((String) name, null);
            } else if (!PLACEHOLDERS.contains(value)) {
              columns.put((String) name, decode(value, asMap(schemas.get(name))));
            }
          } catch (RuntimeException e) {
            // Java has no such value, as with a time of "infinity". Most mappings do not need it.
          }
        });
    return schema.isEmpty() ? Row.withoutTypes(columns) : Row.of(columns);
  }

  private static Object decode(Object value, Map<?, ?> schema) {
    return switch (String.valueOf(schema.get("name"))) {
      case "org.apache.kafka.connect.data.Decimal" ->
          decimal(value, asMap(schema.get("parameters")).get("scale"));
      case "io.debezium.data.Uuid" -> UUID.fromString((String) value);
      case "io.debezium.time.Date", "org.apache.kafka.connect.data.Date" ->
          LocalDate.ofEpochDay((Long) value);
      case "io.debezium.time.Time", "org.apache.kafka.connect.data.Time" -> time(value, MILLIS);
      case "io.debezium.time.MicroTime" -> time(value, MICROS);
      case "io.debezium.time.NanoTime" -> time(value, NANOS);
      case "io.debezium.time.Timestamp", "org.apache.kafka.connect.data.Timestamp" ->
          timestamp(value, MILLIS);
      case "io.debezium.time.MicroTimestamp" -> timestamp(value, MICROS);
      case "io.debezium.time.NanoTimestamp" -> timestamp(value, NANOS);
      case "io.debezium.time.ZonedTimestamp" -> OffsetDateTime.parse((String) value).toInstant();
      default -> "bytes".equals(schema.get("type")) ? bytes(value) : plain(value);
    };
  }

  private static Object plain(Object value) {
    if (value instanceof Map<?, ?> struct && struct.keySet().equals(Set.of("scale", "value"))) {
      return decimal(requireNonNull(struct.get("value")), struct.get("scale"));
    }
    // A number with a fraction is a floating-point one, unless a schema says otherwise.
    return value instanceof BigDecimal number && number.scale() != 0 ? number.doubleValue() : value;
  }

  private static BigDecimal decimal(Object value, @Nullable Object scale) {
    return value instanceof Number
        ? new BigDecimal(value.toString())
        : new BigDecimal(new BigInteger(bytes(value)), Integer.parseInt(String.valueOf(scale)));
  }

  private static byte[] bytes(Object base64) {
    return Base64.getDecoder().decode((String) base64);
  }

  private static LocalTime time(Object sinceMidnight, ChronoUnit unit) {
    return LocalTime.ofNanoOfDay(unit.getDuration().multipliedBy((Long) sinceMidnight).toNanos());
  }

  private static LocalDateTime timestamp(Object sinceEpoch, ChronoUnit unit) {
    return LocalDateTime.ofInstant(Instant.EPOCH.plus((Long) sinceEpoch, unit), UTC);
  }
}
