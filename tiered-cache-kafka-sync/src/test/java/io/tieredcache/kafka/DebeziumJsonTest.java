package io.tieredcache.kafka;

import static io.tieredcache.kafka.CapturedRecord.bytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.tieredcache.spi.Row;
import io.tieredcache.spi.RowChange;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DebeziumJsonTest {
  private static final DebeziumJson DECODER = new DebeziumJson("postgres.public.lines"::equals);
  private static final List<CapturedRecord> PRODUCTS = CapturedRecord.of("products", false);

  private static List<RowChange> decode(CapturedRecord record) {
    try {
      return DECODER.decode(record.topic(), bytes(record.key()), bytes(record.value()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String summaryOf(CapturedRecord record, String column) {
    RowChange change = decode(record).get(0);
    return valueOf(change.before(), column) + " > " + valueOf(change.after(), column);
  }

  private static String valueOf(Row row, String column) {
    try {
      return row == null ? "-" : row.get(column, String.class);
    } catch (IllegalArgumentException e) {
      return "?";
    }
  }

  @Test
  void eachOperationTellsItsKeys() {
    assertThat(PRODUCTS.stream().map(record -> summaryOf(record, "id")))
        .containsExactly(
            "- > -", // A snapshot's first row,
            "- > 2", "- > -", // and its last.
            "- > 4", "4 > 4",
            "4 > -", // A change of the key is a delete, a tombstone and an insert.
            "4 > -", "- > 5", "1 > -", "1 > -", "- > -"); // A truncation.
    assertThat(decode(PRODUCTS.get(3)).get(0))
        .extracting(RowChange::table, RowChange::committedAt)
        .containsExactly("postgres.public.products", 1799036112922L);
    assertThat(decode(PRODUCTS.get(6)).get(0).table()).isEqualTo("shop.public.products");
  }

  @Test
  void oldValuesThatDebeziumMadeUpAreNotBelieved() {
    CapturedRecord delete = PRODUCTS.get(8);
    assertThat(delete.value()).contains("\"category\":7"); // The row had 10.

    assertThat(summaryOf(delete, "category")).isEqualTo("? > -");
    assertThat(summaryOf(PRODUCTS.get(4), "category")).isEqualTo("? > 12");
    assertThat(summaryOf(delete.replacing("postgresql", "mysql"), "category")).isEqualTo("7 > -");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTableWithWholeRowsTellsItsOldValues(boolean withSchemas) {
    assertThat(CapturedRecord.of("lines", withSchemas).stream().map(r -> summaryOf(r, "order_id")))
        .containsExactly("- > -", "100 > 101", "101 > -", "? > -");
  }

  @Test
  void aRowOfAnIncrementalSnapshotMayHaveChanged() {
    CapturedRecord row = PRODUCTS.get(1).replacing("\"true\"", "\"incremental\"");

    assertThat(summaryOf(row, "id")).isEqualTo("2 > 2");
    assertThat(summaryOf(row, "category")).isEqualTo("? > 10");
  }

  @Test
  void aKeyInAnotherFormatIsJustUnknown() {
    CapturedRecord update = PRODUCTS.get(4);

    assertThat(summaryOf(new CapturedRecord(update.topic(), "Struct{id=4}", update.value()), "id"))
        .isEqualTo("? > 4");
  }

  @Test
  void aSchemaTellsEachType() {
    Row row = decode(CapturedRecord.of("kinds", true).get(0)).get(0).after();

    assertThat(
            Stream.of(
                    "id", "price", "amount", "code", "day", "hour", "local", "coarse", "zoned",
                    "raw", "ratio", "flag")
                .map(column -> row.get(column, Object.class)))
        .containsExactly(
            new BigDecimal("42"),
            new BigDecimal("12.50"),
            new BigDecimal("3.125"),
            UUID.fromString("123e4567-e89b-12d3-a456-426614174000"),
            LocalDate.parse("2024-02-29"),
            LocalTime.parse("12:30:15"),
            LocalDateTime.parse("2024-02-29T12:30:15.123456"),
            LocalDateTime.parse("2024-02-29T12:30:15.123"),
            Instant.parse("2024-02-29T10:30:15Z"),
            new byte[] {1, -1},
            0.5,
            true);
    assertThat(valueOf(row, "never")).isEqualTo("?");
    assertThat(row.hasTypes()).isTrue();
  }

  @Test
  void withoutASchemaTheWantedTypeTellsWhatItCan() {
    Row row = decode(CapturedRecord.of("kinds", false).get(0)).get(0).after();

    assertThat(row.hasTypes()).isFalse();
    assertThat(row.get("amount", BigDecimal.class)).isEqualTo("3.125");
    assertThat(row.get("code", UUID.class)).hasToString("123e4567-e89b-12d3-a456-426614174000");
    assertThat(row.get("day", LocalDate.class)).isEqualTo("2024-02-29");
    assertThat(row.get("zoned", Instant.class)).isEqualTo("2024-02-29T10:30:15Z");
    assertThat(row.get("raw", byte[].class)).containsExactly(1, -1);
    assertThatIllegalArgumentException().isThrownBy(() -> row.get("id", Long.class));
    assertThatIllegalArgumentException().isThrownBy(() -> row.get("local", LocalDateTime.class));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLargeValueThatAnUpdateLeftAloneIsUnknown(boolean withSchemas) {
    assertThat(summaryOf(CapturedRecord.of("kinds", withSchemas).get(1), "body"))
        .isEqualTo("? > ?");
  }

  @Test
  void heartbeatsTransactionsAndMessagesChangeNothing() {
    assertThat(
            Stream.of(
                    CapturedRecord.of("heartbeat.shop", false),
                    CapturedRecord.of("heartbeat.shop", true),
                    CapturedRecord.of("transaction", false),
                    CapturedRecord.of("message", false))
                .flatMap(List::stream))
        .hasSize(5)
        .allSatisfy(record -> assertThat(decode(record)).isEmpty());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "[]",
        "{}",
        "{\"id\":1,\"name\":\"flattened\"}",
        "{\"op\":\"c\",\"after\":{\"id\":1}}",
        "{\"op\":\"c\",\"source\":{\"table\":\"t\"}}",
        "{\"op\":\"x\",\"source\":{\"table\":\"t\"}}",
        "{\"op\":\"t\",\"source\":{\"table\":\"t\"}} {}",
        "{\"op\":\"t\",\"source\":{\"table\":[",
        "\0\0\0\0\7avro"
      })
  void anythingElseIsUnreadable(String value) {
    assertThatException().isThrownBy(() -> DECODER.decode("t", null, value.getBytes(UTF_8)));
  }

  @Test
  void anUnwrappedRowIsRefusedWithTheLikelyCause() {
    byte[] row = "{\"id\":4,\"name\":\"secret\"}".getBytes(UTF_8);

    assertThatException()
        .isThrownBy(() -> DECODER.decode("t", null, row))
        .withMessageContaining("ExtractNewRecordState")
        .withMessageNotContaining("secret");
  }
}
