package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StrictReadsTest {
  @RegisterExtension final Nodes nodes = new Nodes();

  private static CacheBuilder<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class);
  }

  @ParameterizedTest
  @EnumSource
  void aReadSeesAnotherNodesChangeAtOnce(Style style) {
    TieredCache<Integer, String> writer = rows(nodes.start()).build();
    // This node's clock stands still, so it never polls for changes.
    TieredCache<Integer, String> reader =
        rows(nodes.startWithoutChannels(builder -> builder.timekeeper(new FakeTime())))
            .strictReads(true)
            .build();
    for (String value : List.of("first", "second", "third")) {
      writer.put(1, value);
      assertThat(style.get(reader, 1)).isEqualTo(value);
    }

    writer.put(1, "fourth");

    assertThat(CacheAccess.of(reader).getIfLocal(1)).isNull();
    assertThat(CacheAccess.of(reader).withoutStrictReads().get(1)).isEqualTo("third");
    assertThat(style.getIfPresent(reader, 1)).isEqualTo("fourth");
  }

  @ParameterizedTest
  @EnumSource
  void aReadThatCannotCatchUpFailsAndLoadsNothing(Style style) {
    AtomicInteger loads = new AtomicInteger();
    try (Link link = Link.to(RedisServer.shared());
        TieredCacheManager node = nodes.start(builder -> builder.redis(link.redisUri()))) {
      TieredCache<Integer, String> cache =
          rows(node).strictReads(true).build(key -> "load " + loads.incrementAndGet());
      cache.put(1, "tea");
      link.cut();

      assertThatThrownBy(() -> style.get(cache, 1)).isInstanceOf(StoreException.class);
      assertThatThrownBy(() -> style.get(cache, 2)).isInstanceOf(StoreException.class);
      assertThat(CacheAccess.of(cache).reportFailure(1, new IOException()).join()).isNull();
      assertThat(loads).hasValue(0);
    }
  }
}
