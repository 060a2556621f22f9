package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.tieredcache.Nodes.Store;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** An invalid setting fails early, and the message names it and its value. */
class SettingsTest {
  private static final Duration NEGATIVE = Duration.ofSeconds(-1);

  @RegisterExtension final Nodes nodes = new Nodes();

  private static Arguments cache(Consumer<CacheBuilder<Long, String>> setting, String... words) {
    return arguments(List.of(words), setting);
  }

  static Stream<Arguments> cacheSettings() {
    return Stream.of(
        cache(b -> b.timeToLive(Duration.ZERO), "timeToLive", "PT0S"),
        cache(b -> b.timeToLive(NEGATIVE), "timeToLive", "PT-1S"),
        cache(
            b -> b.timeToLiveByPopularity(Duration.ofHours(2), Duration.ofHours(1)),
            "timeToLiveByPopularity",
            "PT2H",
            "PT1H"),
        cache(b -> b.nullTimeToLive(NEGATIVE), "nullTimeToLive", "PT-1S"),
        cache(b -> b.refreshAhead(NEGATIVE), "refreshAhead", "PT-1S"),
        cache(b -> b.refreshAhead(Duration.ofSeconds(1)), "refreshAhead", "loader"),
        cache(b -> b.maximumSize(-1), "maximumSize", "-1"),
        cache(b -> b.maximumWeight(-1), "maximumWeight", "-1"),
        cache(b -> b.maximumSize(1).maximumWeight(2), "maximumSize (1)", "maximumWeight (2)"),
        cache(b -> b.weigher((key, value) -> 1), "weigher", "maximumWeight"),
        cache(b -> b.maximumConcurrentLoads(0), "maximumConcurrentLoads", "0"),
        cache(b -> b.maximumLoadsPerSecond(0), "maximumLoadsPerSecond", "0"),
        cache(b -> b.loadTimeout(Duration.ZERO), "loadTimeout", "PT0S"),
        cache(b -> b.circuitBreaker(-1, Duration.ofSeconds(1)), "circuitBreaker", "-1"),
        cache(b -> b.circuitBreaker(1, NEGATIVE), "circuitBreaker", "PT-1S"),
        cache(b -> b.allowPackages("com.shop.*"), "allowPackages", "com.shop.*"));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cacheSettings")
  void anInvalidCacheSettingFailsInBuild(
      List<String> words, Consumer<CacheBuilder<Long, String>> setting) {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    var builder = node.cache("products", Long.class, String.class);
    setting.accept(builder);

    assertThatIllegalArgumentException()
        .isThrownBy(builder::build)
        .withMessageContaining("products")
        .withMessageContainingAll(words.toArray(String[]::new));
    assertThat(node.caches()).isEmpty();
  }

  private static Arguments manager(Consumer<ManagerBuilder> setting, String... words) {
    return arguments(List.of(words), setting);
  }

  static Stream<Arguments> managerSettings() {
    return Stream.of(
        manager(b -> b.redisTimeout(Duration.ZERO), "redisTimeout", "PT0S"),
        manager(b -> b.repeatInvalidationsAfter(NEGATIVE), "repeatInvalidationsAfter", "PT-1S"),
        manager(b -> b.backupBudget(-1), "backupBudget", "-1"),
        manager(b -> b.allowPackages(""), "allowPackages", "\"\""),
        manager(b -> b.bus((namespace, subscriber) -> null), "bus", "redis"));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("managerSettings")
  void anInvalidManagerSettingFailsInBuild(List<String> words, Consumer<ManagerBuilder> setting) {
    ManagerBuilder builder = TieredCacheManager.builder("shop");
    setting.accept(builder);

    assertThatIllegalArgumentException()
        .isThrownBy(builder::build)
        .withMessageContainingAll(words.toArray(String[]::new));
  }

  @Test
  void anInvalidPolicyFailsWhereItIsMade() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Jitter.spread(1))
        .withMessageContainingAll("jitter", "1.0");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Jitter.shorten(Double.NaN))
        .withMessageContainingAll("jitter", "NaN");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Jitter.add(Duration.ofMinutes(5), Duration.ofMinutes(1)))
        .withMessageContainingAll("jitter", "PT5M", "PT1M");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Backup.permanent().keptFor(NEGATIVE))
        .withMessageContainingAll("backup", "PT-1S");
  }

  @Test
  void anInvalidNameFailsInBuild() {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    for (String name : List.of("", "é".repeat(257), "\ud800")) {
      assertThatIllegalArgumentException()
          .isThrownBy(TieredCacheManager.builder(name)::build)
          .withMessageContaining("namespace must be");
      assertThatIllegalArgumentException()
          .isThrownBy(node.cache(name, Long.class, String.class)::build)
          .withMessageContaining("name must be");
    }
    assertThatIllegalArgumentException()
        .isThrownBy(node.cache("#internal", Long.class, String.class)::build)
        .withMessageContaining("reserved");
  }

  @Test
  void aKeyTypeWithoutACanonicalTextFailsInBuild() {
    assertThatIllegalArgumentException()
        .isThrownBy(nodes.start(Store.IN_PROCESS).cache("c", int[].class, String.class)::build)
        .withMessageContaining("List");
  }

  @Test
  void aNameIsTakenOnce() {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    var first = node.cache("c", Long.class, String.class).build();

    assertThatIllegalStateException()
        .isThrownBy(node.cache("c", Long.class, String.class)::build)
        .withMessageContaining("already has a cache \"c\"");
    assertThat(node.caches()).containsExactly(first);
  }

  @Test
  void extremeSettingsWork() {
    Duration longest = Duration.ofSeconds(Long.MAX_VALUE, 999_999_999);
    TieredCacheManager node =
        nodes.start(b -> b.redisTimeout(longest).backupBudget(Long.MAX_VALUE));
    var large =
        node.cache("large", long.class, int.class)
            .timeToLive(longest)
            .jitter(Jitter.add(longest, longest))
            .nullTimeToLive(longest)
            .backup(new Backup(longest, longest))
            .refreshAhead(longest)
            .loadTimeout(longest)
            .circuitBreaker(1, longest)
            .maximumSize(Long.MAX_VALUE)
            .maximumConcurrentLoads(Integer.MAX_VALUE)
            .maximumLoadsPerSecond(Integer.MAX_VALUE)
            .build(key -> key == 1 ? 1 : null);
    var small =
        node.cache("small", Long.class, Integer.class)
            .timeToLive(Duration.ofNanos(1))
            .backup(Backup.off())
            .maximumSize(0)
            .build(key -> key == 1 ? 1 : null);

    for (var cache : List.of(large, small, large, small)) {
      assertThat(cache.getAll(List.of(1L, 2L))).isEqualTo(Map.of(1L, 1));
    }
    assertThat(large.stats().loads()).isEqualTo(2);
  }
}
