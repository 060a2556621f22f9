package io.tieredcache.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tieredcache.spi.Row;
import io.tieredcache.spi.RowChange;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads Debezium's events in JSON, with or without schemas.
 *
 * @param hasWholeRows tells the PostgreSQL tables whose old rows can be believed
 */
record DebeziumJson(Predicate<String> hasWholeRows) implements RowDecoder {

  @Override
  public List<RowChange> decode(String topic, byte @Nullable [] key, byte @Nullable [] value)
      throws IOException {
    ConnectJson event = ConnectJson.parse(value);
    if (event == null) {
      // A tombstone has nothing but its topic's name, which ends in that of the table.
      return List.of(new RowChange(topic, keyColumns(key), null, 0));
    }
    return isAboutNoRow(event.fields()) ? List.of() : List.of(changeIn(event, key));
  }

  /** These are heartbeats, the bounds of transactions, schema changes and logical messages. */
  private static boolean isAboutNoRow(Map<?, ?> event) {
    return (event.size() == 1 && event.containsKey("ts_ms"))
        || (event.containsKey("status") && event.containsKey("event_count"))
        || (event.containsKey("ddl") && event.containsKey("source"))
        || "m".equals(event.get("op"));
  }

  private RowChange changeIn(ConnectJson event, byte @Nullable [] key) throws IOException {
    if (!(event.fields().get("source") instanceof Map<?, ?> source)) {
      throw new NoEnvelopeException();
    }
    String table =
        Stream.of(source.get("db"), source.get("schema"), requireNonNull(source.get("table")))
            .filter(Objects::nonNull)
            .map(String.class::cast)
            .collect(joining("."));
    long at = source.get("ts_ms") instanceof Long millis ? millis : 0;
    boolean isWhole = !"postgresql".equals(source.get("connector")) || hasWholeRows.test(table);
    return switch (String.valueOf(event.fields().get("op"))) {
      case "c" -> new RowChange(table, null, newRow(event), at);
      case "u" -> new RowChange(table, oldRow(event, key, isWhole), newRow(event), at);
      case "d" -> new RowChange(table, oldRow(event, key, isWhole), null, at);
      case "t" -> new RowChange(table, null, null, at);
      case "r" -> snapshotRow(table, event, key, String.valueOf(source.get("snapshot")));
      default -> throw new IOException("The operation is unknown");
    };
  }

  /**
   * A snapshot may stand in for changes that were never logged, and does not show the deleted rows.
   * So its first and last row of a table count for all. An incremental one has no such marks.
   */
  private static RowChange snapshotRow(
      String table, ConnectJson event, byte @Nullable [] key, String mark) {
    if (mark.startsWith("first") || mark.startsWith("last")) {
      return new RowChange(table, null, null, 0);
    }
    return new RowChange(table, mark.equals("true") ? null : keyColumns(key), newRow(event), 0);
  }

  private static Row newRow(ConnectJson event) {
    return requireNonNull(event.struct("after")).toRow();
  }

  /**
   * By default PostgreSQL logs only the key of an old row. Debezium fills the other columns with
   * nulls, zeros and defaults, which look like any value. A table without a key logs all or
   * nothing.
   */
  private static Row oldRow(ConnectJson event, byte @Nullable [] key, boolean isWhole) {
    ConnectJson before = event.struct("before");
    return before != null && (isWhole || key == null) ? before.toRow() : keyColumns(key);
  }

  private static Row keyColumns(byte @Nullable [] key) {
    try {
      ConnectJson columns = ConnectJson.parse(key);
      return columns == null ? Row.of(Map.of()) : columns.toRow();
    } catch (IOException e) {
      return Row.of(Map.of()); // Keys may have a converter of their own.
    }
  }

  /** The one failure whose message may be logged, since it quotes nothing of the record. */
  static final class NoEnvelopeException extends IOException {
    private static final long serialVersionUID = 1;

    NoEnvelopeException() {
      super(
          "It lacks Debezium's envelope, which a transform such as ExtractNewRecordState removes");
    }
  }
}
