package io.tieredcache.config;

import static io.tieredcache.config.Recorder.calls;
import static io.tieredcache.config.Recorder.settings;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.tieredcache.Backup;
import io.tieredcache.BloomGuard;
import io.tieredcache.Jitter;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.spi.ValueCodec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CacheSettingsTest {

  public static final class Seeds implements Callable<Stream<String>> {
    @Override
    public Stream<String> call() {
      return Stream.of("a");
    }
  }

  public static final class TextCodec implements ValueCodec<String> {
    @Override
    public byte[] encode(String value) {
      return value.getBytes(UTF_8);
    }

    @Override
    public String decode(byte[] bytes, int offset, int length) {
      return new String(bytes, offset, length, UTF_8);
    }

    @Override
    public String format() {
      return "text";
    }
  }

  @Test
  void nothingSetChangesNothing() {
    assertThat(calls(settings("caches.other.maximum-size=1"), "c")).isEmpty();
  }

  @Test
  void eachKeyReachesTheBuilder() {
    Settings settings =
        settings(
            "caches.c.time-to-live=10m",
            "caches.c.backup-serve-for=5m",
            "caches.c.backup-keep-for=1d",
            "caches.c.refresh-ahead=PT30S",
            "caches.c.null-time-to-live=0",
            "caches.c.maximum-weight=64MiB",
            "caches.c.share-values=yes",
            "caches.c.allow-packages=com.shop, com.money",
            "caches.c.allow-classes=java.lang.Thread",
            "caches.c.maximum-concurrent-loads=8",
            "caches.c.maximum-loads-per-second=100",
            "caches.c.origin-audits-per-second=2",
            "caches.c.load-timeout=5 seconds",
            "caches.c.circuit-breaker-failures=3",
            "caches.c.circuit-breaker-open-for=9s");

    assertThat(calls(settings, "c"))
        .containsOnly(
            Map.entry("timeToLive", List.of(ofMinutes(10))),
            Map.entry("backup", List.of(new Backup(ofMinutes(5), ofDays(1)))),
            Map.entry("refreshAhead", List.of(ofSeconds(30))),
            Map.entry("nullTimeToLive", List.of(Duration.ZERO)),
            Map.entry("maximumWeight", List.of(64L << 20)),
            Map.entry("shareValues", List.of()),
            Map.entry("allowPackages", List.of("com.shop", "com.money")),
            Map.entry("allowClasses", List.of(Thread.class)),
            Map.entry("maximumConcurrentLoads", List.of(8)),
            Map.entry("maximumLoadsPerSecond", List.of(100)),
            Map.entry("originAuditsPerSecond", List.of(2)),
            Map.entry("loadTimeout", List.of(ofSeconds(5))),
            Map.entry("circuitBreaker", List.of(3, ofSeconds(9))));
  }

  @Test
  void onlyADefaultMayAskForOriginAuditsWithoutALoader() {
    Settings settings =
        settings(
            "redis=in-process",
            "defaults.origin-audits-per-second=1",
            "caches.own.origin-audits-per-second=1");
    try (TieredCacheManager manager = settings.managerBuilder("shop").build()) {
      settings.configure(manager.cache("other", Long.class, String.class)).build();

      assertThatIllegalArgumentException()
          .isThrownBy(
              () -> settings.configure(manager.cache("own", Long.class, String.class)).build())
          .withMessageContaining("needs a loader");
    }
  }

  @Test
  void codecAndSeedsAreNamedByClass() throws Exception {
    var calls =
        calls(
            settings(
                "caches.c.codec=" + TextCodec.class.getName(),
                "caches.c.bloom-seeds=" + Seeds.class.getName(),
                "caches.c.bloom-expected-keys=5000",
                "defaults.bloom-false-positive-rate=0.001",
                "defaults.bloom-rebuild-interval=6h"),
            "c");

    assertThat(calls.get("codec")).singleElement().isInstanceOf(TextCodec.class);
    BloomGuard<?> guard = (BloomGuard<?>) calls.get("bloomGuard").get(0);
    assertThat(guard.seeds()).isInstanceOf(Seeds.class);
    assertThat(guard.expectedKeys()).isEqualTo(5000);
    assertThat(guard.falsePositiveRate()).isEqualTo(0.001);
    assertThat(guard.rebuildInterval()).isEqualTo(ofHours(6));
  }

  @Test
  void aBlockOverridesTheDefaultsAndWhatExcludesIt() {
    Settings settings =
        settings(
            "defaults.time-to-live=forever",
            "defaults.maximum-size=10",
            "defaults.backup-keep-for=2h",
            "defaults.refresh-ahead=1m",
            "defaults.strict-reads=true",
            "caches.c.time-to-live-by-popularity=1m, 1h",
            "caches.c.maximum-weight=1000",
            "caches.c.backup=off",
            "caches.c.refresh-ahead=0",
            "caches.c.strict-reads=false");

    assertThat(calls(settings, "c"))
        .containsOnly(
            Map.entry("timeToLiveByPopularity", List.of(ofMinutes(1), ofHours(1))),
            Map.entry("maximumWeight", List.of(1000L)),
            Map.entry("strictReads", List.of(false)),
            Map.entry("backup", List.of(Backup.off())));
    assertThat(calls(settings, "other"))
        .containsEntry("timeToLive", List.of(ChronoUnit.FOREVER.getDuration()))
        .containsEntry("maximumSize", List.of(10L))
        .containsEntry("strictReads", List.of(true))
        .containsEntry("refreshAheadIfLoading", List.of(ofMinutes(1)))
        .containsEntry("backup", List.of(Backup.permanent().keptFor(ofHours(2))));
    assertThat(settings.flag("c", "strict-reads", true)).isFalse();
    assertThat(settings.flag("other", "strict-reads", false)).isTrue();
    assertThat(settings.isSet("other", "maximum-weight")).isFalse();
  }

  @Test
  @SuppressWarnings("unchecked")
  void theOutageRuleIsTheStrongestListOfClassesAndTheirSubclasses() {
    Settings settings =
        settings(
            "defaults.outage-when=java.io.IOException",
            "caches.c.outage-when=java.sql.SQLException, java.lang.IllegalArgumentException");

    assertThat((Predicate<Throwable>) calls(settings, "c").get("outageWhen").get(0))
        .accepts(new SQLException(), new NumberFormatException())
        .rejects(new IOException(), new RuntimeException());
  }

  @Test
  void rivalsInOneBlockAreBothNamed() {
    Settings settings = settings("caches.c.maximum-size=1", "caches.c.maximum-weight=1");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> calls(settings, "c"))
        .withMessageContainingAll("caches.c.maximum-size", "caches.c.maximum-weight");
  }

  @ParameterizedTest
  @CsvSource({"none,600,600", "shorten 0.1,540,600", "spread 0.3,420,780", "add 1m 5m,660,900"})
  void jitter(String text, long shortest, long longest) {
    Jitter jitter = (Jitter) calls(settings("defaults.jitter=" + text), "c").get("jitter").get(0);
    SplittableRandom random = new SplittableRandom(1);
    var lives =
        LongStream.generate(() -> jitter.apply(600_000, random)).limit(2000).summaryStatistics();
    assertThat(lives.getMin()).isBetween(shortest * 1000, shortest * 1000 + 5000);
    assertThat(lives.getMax()).isBetween(longest * 1000 - 5000, longest * 1000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "redsi|x|is not a setting",
        "time-to-live|1m|is not a setting",
        "kafka.topic|t|kafka-topic",
        "defaults.timeToLive|1m|time-to-live",
        "caches.a.b.ttl|1m|is not a setting",
        "caches.time-to-live|1m|is not a setting",
        "defaults.time-to-live|600|with its unit",
        "defaults.time-to-live|-1m|with its unit",
        "defaults.time-to-live|1,5h|with its unit",
        "defaults.time-to-live|0|longer than zero",
        "defaults.maximum-size|10.000|whole number",
        "defaults.maximum-size|-1|whole number",
        "defaults.maximum-weight|-1|a size",
        "defaults.maximum-concurrent-loads|99999999999|whole number",
        "defaults.jitter|0.1|shorten 0.1",
        "defaults.jitter|spread 30|fraction",
        "defaults.jitter|add 5m 1m|range",
        "defaults.share-values|maybe|true or false",
        "defaults.time-to-live-by-popularity|1h,1m|cold time",
        "defaults.outage-when|IOException|class path",
        "defaults.outage-when|java.lang.String|exceptions",
        "maximum-concurrent-refreshes|0|whole number",
        "audits-per-second|-1|whole number",
        "defaults.codec|no.Such|class path",
        "defaults.codec|java.lang.Object|ValueCodec",
        "namespace|\"shop\"|quotes",
        "namespace|\u201Cshop\u201D|quotes",
        "spring.oops|1|is not a setting",
        "namespace|' '|empty"
      })
  void mistakesAreNamed(String key, String value, String hint) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> calls(settings(key + "=" + value), "c"))
        .withMessageContainingAll("tieredcache." + key, hint);
  }

  @Test
  void aCacheFollowsTables() {
    Settings settings = settings("caches.c.follow=products key id, prices tag p:{id} x, rates all");

    assertThat(calls(settings, "c"))
        .isEqualTo(
            Map.of(
                "followKey",
                List.of("products", "id"),
                "followTag",
                List.of("prices", "p:{id} x"),
                "followTable",
                List.of("rates")));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> settings("caches.c.follow=products.id"))
        .withMessageContainingAll("tieredcache.caches.c.follow", "products key id");
  }

  @Test
  void anAdapterChecksItsOwnSection() {
    Settings settings = settings("hibernate.lock-time=5s");

    assertThat(
            settings
                .section("hibernate", Set.of("lock-time"))
                .time("lock-time", Duration.ZERO, ofDays(1)))
        .isEqualTo(ofSeconds(5));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> settings.section("hibernate", Set.of("enabled")))
        .withMessageContainingAll("tieredcache.hibernate.lock-time", "enabled");
  }

  private static Duration waitOf(String text) {
    return settings("hibernate.wait=" + text)
        .section("hibernate", Set.of("wait"))
        .time("wait", ofSeconds(1), ofDays(1));
  }

  @Test
  void anAdaptersTimesAreWrittenAsAllOthers() {
    assertThat(waitOf("PT2M")).isEqualTo(ofMinutes(2));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> waitOf("5000"))
        .withMessageContainingAll("tieredcache.hibernate.wait", "with its unit");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> waitOf("10ms"))
        .withMessageContainingAll("tieredcache.hibernate.wait", "at least 1 s");
  }

  @Test
  void theManualListsExactlyTheKeysOfTheTable() throws Exception {
    String manual = Files.readString(Path.of("../docs/settings.md"));
    int ofManager = manual.indexOf("## Settings of the manager");
    int ofCache = manual.indexOf("## Settings of a cache");
    int end = manual.indexOf("\n## ", ofCache);

    assertThat(keysIn(manual.substring(ofManager, ofCache)))
        .hasSameElementsAs(keysOf(Key.Scope.MANAGER));
    assertThat(keysIn(manual.substring(ofCache, end))).hasSameElementsAs(keysOf(Key.Scope.CACHE));
  }

  private static List<String> keysIn(String tables) {
    return Pattern.compile("(?m)^\\| `([a-z-]+)` \\|")
        .matcher(tables)
        .results()
        .map(row -> row.group(1))
        .toList();
  }

  private static List<String> keysOf(Key.Scope scope) {
    return Key.of(scope).stream().map(key -> key.text).toList();
  }
}
