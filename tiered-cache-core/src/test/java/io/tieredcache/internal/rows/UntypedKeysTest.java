package io.tieredcache.internal.rows;

import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.Lookup.Source;
import io.tieredcache.Nodes;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.spi.Row;
import io.tieredcache.spi.RowChange;
import java.math.BigInteger;
import java.time.DayOfWeek;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class UntypedKeysTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final FakeRowLog log = new FakeRowLog();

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
}
