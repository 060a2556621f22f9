package io.tieredcache;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.common.base.CaseFormat;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The API's statistics, events and policies. */
class ValueClassesTest {
  @Test
  void eachIsComparedByItsContent() {
    Callable<Stream<Long>> seeds = Stream::empty;
    List<IntFunction<Object>> makers =
        List.of(
            n -> new CacheStats(Map.of(CacheStats.Count.PUTS, (long) n), CacheStats.Breaker.OPEN),
            n -> new ManagerStats(Map.of(ManagerStats.Count.REPAIRS, (long) n)),
            n -> new CacheEvent<>(CacheEvent.Kind.PUT, n, true),
            n -> new Lookup<>(n, Lookup.Source.L1, ZERO),
            n -> new Health(List.of(new Health.Problem(Health.Part.BUS, "" + n, Instant.EPOCH))),
            n -> Backup.permanent().servedFor(ofMinutes(n)),
            n -> Jitter.spread(n / 10.0),
            n -> BloomGuard.of(n, seeds));
    for (IntFunction<Object> maker : makers) {
      Object one = maker.apply(1);
      assertThat(one)
          .isEqualTo(maker.apply(1))
          .hasSameHashCodeAs(maker.apply(1))
          .isNotEqualTo(maker.apply(2));
      assertThat(one.getClass()).isFinal().isNotRecord();
      assertThat(one.toString()).startsWith(one.getClass().getSimpleName() + "[");
    }
  }

  @ParameterizedTest
  @EnumSource
  void eachCountOfACacheHasItsAccessor(CacheStats.Count count) throws Exception {
    assertReadsSeven(new CacheStats(Map.of(count, 7L), CacheStats.Breaker.CLOSED), count.name());
  }

  @ParameterizedTest
  @EnumSource
  void eachCountOfAManagerHasItsAccessor(ManagerStats.Count count) throws Exception {
    assertReadsSeven(new ManagerStats(Map.of(count, 7L)), count.name());
  }

  private static void assertReadsSeven(Object stats, String count) throws Exception {
    int audits = count.indexOf("_AUDITS_");
    if (audits >= 0) {
      CacheStats all = (CacheStats) stats;
      assertReadsSeven(
          count.startsWith("REDIS") ? all.redisAudits() : all.originAudits(),
          count.substring(audits + "_AUDITS_".length()));
      return;
    }
    String name = count.replaceFirst("(.*)_NANOS", "TOTAL_$1").replace("_MILLIS", "");
    Duration seven = count.endsWith("_MILLIS") ? Duration.ofMillis(7) : Duration.ofNanos(7);
    String accessor = CaseFormat.UPPER_UNDERSCORE.to(CaseFormat.LOWER_CAMEL, name);
    assertThat(stats.getClass().getMethod(accessor).invoke(stats)).isIn(7L, seven);
  }

  @Test
  void anAnswerDoesNotPrintItsValue() {
    assertThat(new Lookup<>("secret", Lookup.Source.L2, ZERO).toString())
        .contains("L2")
        .doesNotContain("secret");
  }

  @Test
  void servingABackupThatWasOffAlsoKeepsIt() {
    FakeTime time = new FakeTime();
    try (var manager = TieredCacheManager.builder("test").timekeeper(time).build()) {
      TieredCache<Long, String> cache =
          manager
              .cache("c", Long.class, String.class)
              .timeToLive(ofMinutes(10))
              .jitter(Jitter.none())
              .backup(Backup.off().servedFor(ofMinutes(5)))
              .build(key -> "loaded");
      cache.putAll(Map.of(1L, "put", 2L, "put"));
      time.jump(ofMinutes(14));
      assertThat(cache.lookup(1L))
          .isEqualTo(new Lookup<>("put", Lookup.Source.BACKUP, ofMinutes(14)));
      time.jump(ofMinutes(1));
      assertThat(cache.get(2L)).isEqualTo("loaded");
    }
  }

  @Test
  void servingABackupNeverKeepsItLongerThanWasChosen() {
    assertThat(Backup.off().keptFor(ofMinutes(1)).servedFor(ofMinutes(5)).keepFor())
        .isEqualTo(ofMinutes(1));
  }

  @Test
  void theFakeClockRunsEachTimerAtItsMomentAndNeverGoesBack() {
    FakeTime time = new FakeTime();
    List<Long> moments = new ArrayList<>();
    for (int nanos : new int[] {30, 10, 99}) {
      time.schedule(() -> moments.add(time.nanoTime()), Duration.ofNanos(nanos));
    }
    time.schedule(() -> moments.add(-1L), Backup.permanent().keepFor());
    time.advance(Duration.ofNanos(50));
    time.jump(Duration.ofNanos(100));
    assertThat(moments).containsExactly(10L, 30L, 150L);
    assertThatIllegalArgumentException().isThrownBy(() -> time.advance(ofMinutes(-1)));
  }
}
