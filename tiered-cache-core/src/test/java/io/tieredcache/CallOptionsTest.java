package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Lookup.Source;
import io.tieredcache.adapter.EntryAccess;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CallOptionsTest {
  private static final Duration HOUR = Duration.ofHours(1);

  @RegisterExtension final Nodes nodes = new Nodes();
  private final FakeTime time = new FakeTime();

  private static CacheBuilder<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class)
        .timeToLive(Duration.ofSeconds(1))
        .jitter(Jitter.shorten(0.9));
  }

  @Test
  void aLifetimeIsExactAndIsFollowedByTheBackup() {
    TieredCache<Integer, String> cache = rows(nodes.start(time)).build(key -> "loaded");
    Duration life = Duration.ofSeconds(10);
    cache.put(1, "tea", life);
    cache.put(2, "tea", CallOptions.defaults().withLifetime(life));
    cache.async().put(3, "tea", life).join();
    cache.async().put(4, "tea", CallOptions.defaults().withLifetime(life)).join();
    List<Integer> keys = List.of(1, 2, 3, 4);

    time.advance(life.minusMillis(1));
    assertThat(keys).allMatch(key -> cache.lookup(key).source() == Source.L1);
    time.advance(Duration.ofMillis(2));
    assertThat(keys).allMatch(key -> cache.lookup(key).source() == Source.BACKUP);
  }

  @Test
  void otherNodesSeeTheLifetime() {
    TieredCache<Integer, String> writer = rows(nodes.start()).build();
    TieredCache<Integer, String> reader = rows(nodes.start()).build();
    writer.put(1, "tea", HOUR);
    nodes.sync();

    assertThat(reader.get(1)).isEqualTo("tea");
    assertThat(EntryAccess.of(reader).remainingLife(1)).isBetween(HOUR.minusMinutes(1), HOUR);
  }

  @Test
  void zeroInvalidatesAndSoDoesARefusedLifetime() {
    TieredCache<Integer, String> cache = rows(nodes.start(time)).build();
    cache.put(1, "tea");

    assertThatThrownBy(() -> cache.put(1, "coffee", HOUR.negated()))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("lifetime");
    assertThat(cache.get(1)).isNull();
    cache.put(1, "tea");
    cache.put(1, "coffee", Duration.ZERO);
    assertThat(cache.get(1)).isNull();
  }
}
