package io.tieredcache.spi;

import static java.util.Collections.singletonMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class RowTest {
  private static final UUID ID = UUID.fromString("123e4567-e89b-12d3-a456-426614174000");

  static Stream<Arguments> exact() {
    return Stream.of(
        arguments(42L, 42),
        arguments(42L, "42"),
        arguments("-42", -42L),
        arguments(new BigDecimal("42.00"), (short) 42),
        arguments(new BigDecimal("1E+3"), "1000"),
        arguments(42L, BigInteger.valueOf(42)),
        arguments("12.50", new BigDecimal("12.50")),
        arguments(ID.toString(), ID),
        arguments("Ej5FZ+ibEtOkVkJmFBdAAA==", ID),
        arguments(ID, ID.toString()),
        arguments("Af8=", new byte[] {1, -1}),
        arguments(19_782L, LocalDate.of(2024, 2, 29)),
        arguments("2024-02-29T12:30:15+02:00", Instant.parse("2024-02-29T10:30:15Z")),
        arguments("MONDAY", DayOfWeek.MONDAY));
  }

  @ParameterizedTest
  @MethodSource
  void exact(Object value, Object converted) {
    assertThat(Row.of(Map.of("c", value)).get("c", converted.getClass())).isEqualTo(converted);
  }

  static Stream<Arguments> doubtful() {
    return Stream.of(
        arguments("BOI=", BigDecimal.class), // A decimal's bytes, without their scale.
        arguments("Kg==", Long.class),
        arguments(1L << 40, Integer.class),
        arguments(new BigDecimal("1.5"), Long.class),
        arguments(42.0, Long.class),
        arguments(42.0, String.class),
        arguments("01ff", byte[].class),
        arguments(1_709_209_815_123L, LocalDateTime.class), // The unit is not known.
        arguments(1_709_209_815_123L, LocalDate.class),
        arguments(7L, DayOfWeek.class),
        arguments("secret", Thread.class));
  }

  @ParameterizedTest
  @MethodSource
  void doubtful(Object value, Class<?> type) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Row.of(Map.of("c", value)).get("c", type))
        .withNoCause()
        .withMessageContainingAll("Column c", type.getSimpleName())
        .withMessageNotContaining(value.toString());
  }

  @Test
  void aNullIsKnownButAMissingColumnIsNot() {
    Row row = Row.of(singletonMap("NAME", null));

    assertThat(row.get("name", String.class)).isNull();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> row.get("id", long.class))
        .withMessage("Column id is not known of Row[NAME]");
  }
}
