package io.tieredcache.internal.rows;

import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.tieredcache.Lookup.Source;
import io.tieredcache.Nodes;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.spi.Row;
import io.tieredcache.spi.RowChange;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.LocalTime;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class CatchAllTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final FakeRowLog log = new FakeRowLog();
  private TieredCacheManager inProcess;

  @AfterEach
  void close() {
    if (inProcess != null) {
      inProcess.close();
    }
  }

  @Test
  void aKeyThatNoColumnSpellsEndsWithEveryChangeOfTheTable() {
    nodes.mayLeaveLeases();
    TieredCacheManager manager = nodes.start(builder -> builder.rowSource(log));
    TieredCache<Object, String> cache =
        manager
            .cache("any", Object.class, String.class)
            .nullTimeToLive(Duration.ofHours(1))
            .followKey("days", "id")
            .build(key -> key.equals(BigInteger.ONE) ? null : "loaded");
    eventually(() -> assertThat(manager.health().isHealthy()).isTrue());
    List<Object> unspelled = List.of(DayOfWeek.MONDAY, (short) 1, BigInteger.ONE);
    cache.put(2L, "spared");
    for (Object key : unspelled) {
      eventually(() -> assertThat(cache.lookup(key).source()).isEqualTo(Source.L1));
    }

    log.add(new RowChange("days", null, Row.of(Map.of("id", 1L)), 0));
    eventually(() -> assertThat(manager.stats().rowChanges()).isOne());

    assertThat(unspelled)
        .allSatisfy(key -> assertThat(cache.lookup(key).source()).isEqualTo(Source.ORIGIN));
    assertThat(cache.get(2L)).isEqualTo("spared");
  }

  private static String bytesOf(String decimal) {
    return Base64.getEncoder()
        .encodeToString(new BigDecimal(decimal).unscaledValue().toByteArray());
  }

  static Stream<Arguments> encodings() {
    Stream<Arguments> times =
        Stream.of(
            arguments(45_015_000L, "12:30:15"),
            arguments(45_015_123_456L, "12:30:15.123456"),
            arguments(0L, "00:00"),
            arguments("10:30:00Z", "12:30+02:00"),
            arguments(-25_568L, "1899-12-31"),
            arguments(-25_567L, "1900-01-01"),
            arguments(84_005L, "2199-12-31"),
            arguments(84_006L, "2200-01-01"),
            arguments(315_532_799_000L, "1979-12-31T23:59:59"),
            arguments(315_532_800_000L, "1980-01-01T00:00"),
            arguments(7_258_118_399_000_000L, "2199-12-31T23:59:59"),
            arguments(7_258_118_400_000_000L, "2200-01-01T00:00"));
    Stream<String> decimals =
        Stream.of("-48.85837", "48.8583", "9".repeat(21), "9".repeat(22), "9".repeat(21) + ".5");
    return Stream.concat(times, decimals.map(text -> arguments(bytesOf(text), text)));
  }

  @ParameterizedTest
  @MethodSource("encodings")
  void anEncodedValueEndsItsKeyAndTagAndSparesOrdinaryOnes(Object sent, String real) {
    List<TieredCache<? super String, String>> caches = cachesThatFollow();
    caches.forEach(cache -> cache.putAll(Map.of(real, "old", "7", "spared", "1.25", "spared")));

    report(Row.withoutTypes(Map.of("shop", 1L, "id", sent, "lane", "a")));

    assertThat(caches)
        .allSatisfy(
            cache ->
                assertThat(cache.getAllPresent(List.of(real, "7", "1.25")).values())
                    .containsExactly("spared", "spared"));
  }

  @Test
  void aValueThatIsCertainSparesTheEntriesOfOtherRows() {
    List<TieredCache<? super String, String>> caches = cachesThatFollow();
    caches.forEach(cache -> cache.put("12:30", "spared"));

    report(Row.of(Map.of("shop", 1L, "id", LocalTime.of(9, 15), "lane", "a")));
    report(Row.withoutTypes(Map.of("shop", 1L, "id", "09:15", "lane", "a")));

    assertThat(caches).allSatisfy(cache -> assertThat(cache.getIfPresent("12:30")).isNotNull());
  }

  @Test
  void numbersBetweenColonsAreNoTimeOfDay() {
    TagTemplate template = new TagTemplate("at:{a}:{b}:{c}:{d}");

    for (int place = 0; place < 4; place++) {
      assertThat(template.matcherWith(place, ColumnReadings.UNREAD_TEXT))
          .accepts("at:10:20:30:40:50")
          .rejects("at:10:20:30:40", "at" + ":".repeat(500));
    }
  }

  private List<TieredCache<? super String, String>> cachesThatFollow() {
    inProcess = TieredCacheManager.builder("shop").rowSource(log).build();
    List<TieredCache<? super String, String>> caches =
        List.of(
            inProcess.cache("any", Object.class, String.class).followKey("slots", "id").build(),
            inProcess.cache("texts", String.class, String.class).followKey("slots", "id").build(),
            inProcess
                .cache("pages", String.class, String.class)
                .tags((key, value) -> List.of("slot:1:" + key + ":a"))
                .followTag("slots", "slot:{shop}:{id}:{lane}")
                .build());
    eventually(() -> assertThat(inProcess.health().isHealthy()).isTrue());
    return caches;
  }

  private void report(Row inserted) {
    long before = inProcess.stats().rowChanges();
    log.add(new RowChange("slots", null, inserted, 0));
    eventually(() -> assertThat(inProcess.stats().rowChanges()).isGreaterThan(before));
  }
}
