package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Site.awaitService;
import static io.tieredcache.Site.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.adapter.NamespaceAccess;
import io.tieredcache.testkit.RedisServer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** An operator's tools under faults, and what they must leave alone. */
class NamespaceAccessTest {
  @AutoClose private final Site site = new Site();
  private final RedisServer redis = site.redis();

  private NamespaceAccess openTool() {
    return site.add(NamespaceAccess.open(Site.builder().redis(redis.uri()), "tool"));
  }

  /** A writer would take a subscriber for a node that relays its changes. */
  @Test
  void aToolThatEvictsIsNeitherASubscriberNorAListedNode() {
    NamespaceAccess tool = openTool();

    assertThat(tool.invalidate("rows", List.of("1")).inRedis()).isTrue();

    assertThat((List<?>) redis.command("PUBSUB", "CHANNELS")).isEmpty();
    assertThat(tool.inspector().namespace().nodes()).isEmpty();
    assertThat(tool.inspector().key("rows", "1").history().get(0).node()).startsWith("tool@");
  }

  @Test
  void aTailOutlivesAnOutageThatEmptiesRedis() {
    TieredCacheManager node = site.node(redis.uri());
    TieredCache<Integer, String> rows = rows(node);
    rows.put(1, "before the tail");
    NamespaceAccess.Tail tail = site.add(openTool().tail(0));
    List<String> keys = new ArrayList<>();
    List<String> notices = new ArrayList<>();
    Runnable poll = () -> tail.poll(change -> keys.add(change.key()), notices::add);
    rows.put(2, "before the outage");
    poll.run();

    redis.kill();
    poll.run();
    poll.run();
    redis.restart();
    awaitService(node);
    rows.put(3, "after the outage");
    poll.run();

    assertThat(keys).containsExactly("2", "3");
    assertThat(notices)
        .satisfiesExactly(
            notice -> assertThat(notice).contains("cannot be read"),
            notice -> assertThat(notice).contains("lost all its records"),
            notice -> assertThat(notice).contains("answers again"));
  }

  @Test
  void anEvictionByTextThatNothingRecordsFailsButDropsL1() {
    TieredCacheManager node = site.node(redis.uri());
    TieredCache<Integer, String> cache = node.cache("rows", Integer.class, String.class).build();
    cache.put(1, "value");
    redis.kill();
    eventually(() -> assertThat(node.health().isDegraded(Health.Part.REDIS)).isTrue());

    assertThatThrownBy(() -> ManagerAccess.of(node).invalidateByText("rows", "1"))
        .isInstanceOf(StoreException.class);

    assertThat(node.inspector().key(cache, 1).l1()).isNull();
  }
}
