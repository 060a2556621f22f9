package io.tieredcache.kafka.faults;

import static io.tieredcache.kafka.faults.Shop.bus;
import static io.tieredcache.kafka.faults.Shop.eventually;
import static io.tieredcache.kafka.faults.Shop.keys;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import io.tieredcache.BloomGuard;
import io.tieredcache.CacheTransaction;
import io.tieredcache.Lookup.Source;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.TieredCache;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.adapter.Update;
import io.tieredcache.testkit.RedisCluster;
import io.tieredcache.testkit.RedisServer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.redisson.config.Config;

/** Redis Cluster, with three primaries. */
class ClusterTest {
  private static final List<Integer> CHANGED = keys(0, 60);
  private static final List<Integer> UNTOUCHED = keys(100, 3_000);

  @AutoClose private final Shop shop = new Shop();

  private ManagerBuilder builder(RedisCluster cluster) {
    Config config = new Config().setNettyThreads(2);
    config.useClusterServers().setScanInterval(1_000).setNodeAddresses(cluster.uris());
    config
        .useClusterServers()
        .setMasterConnectionMinimumIdleSize(2)
        .setSlaveConnectionMinimumIdleSize(1);
    return shop.builder().redis(config).bus(bus());
  }

  private String stateKeyOn(RedisServer primary) {
    return (String) ((List<?>) primary.command("KEYS", "tc:{" + shop.namespace + "#*}")).get(0);
  }

  @Test
  void everyOperationWorksAndKeysSpreadEvenly() {
    try (RedisCluster cluster = RedisCluster.start()) {
      Node a = shop.start(builder(cluster)).awaitHealth();
      Node b = shop.start(builder(cluster)).awaitHealth();

      a.warm(keys(0, 6_000));
      assertThat(cluster.primaries())
          .allSatisfy(node -> assertThat((Long) node.command("DBSIZE")).isBetween(1_800L, 2_200L));
      assertThat(b.held(keys(0, 6_000))).isEqualTo(6_000);

      changesAndAtomicCalls(a, b);
      transaction(a, b);
      adapterCalls(a, b);
      bloomGuard(a, b);

      a.cache().clear();
      assertThat(b.awaitHealth().held(keys(0, 6_000))).isZero();
      eventually()
          .until(
              () ->
                  cluster.primaries().stream()
                      .allMatch(node -> node.command("KEYS", "*:prices:*").equals(List.of())));
      assertThat(a.manager().stats().imports() + b.manager().stats().imports()).isZero();
    }
  }

  private void changesAndAtomicCalls(Node a, Node b) {
    Map<Integer, String> rows = Maps.toMap(keys(0, 50), key -> "bulk");
    shop.rows.putAll(rows);
    a.cache().putAll(rows);
    keys(50, 100).forEach(key -> shop.rows.put(key, "gone"));
    a.cache().invalidateAll(keys(50, 100));
    a.put(1, "one");
    b.awaitHealth().assertCurrent(keys(0, 100));

    a.cache().expire(2);
    assertThat(b.awaitHealth().sourceOf(2)).isEqualTo(Source.BACKUP);
    shop.rows.put(3, "refreshed");
    assertThat(a.cache().refresh(3)).isEqualTo("refreshed");
    assertThat(a.cache().compute(4, (key, value) -> value + "!")).isEqualTo("bulk!");
    assertThat(b.cache().replace(4, "bulk!", "replaced")).isTrue();
    assertThat(b.cache().putIfAbsent(-1, "first")).isNull();
    assertThat(a.cache().putIfAbsent(-1, "second")).isEqualTo("first");
    assertThat(a.awaitHealth().cache().async().get(4).join()).isEqualTo("replaced");
  }

  private void transaction(Node a, Node b) {
    List<Integer> changed = keys(200, 260);
    a.manager().sync();
    try (CacheTransaction tx = a.manager().beginTransaction()) {
      a.cache().putAll(Maps.toMap(changed, key -> "committed"));
      tx.commit(
          () -> {
            b.manager().sync();
            b.assertCurrent(changed);
            changed.forEach(key -> shop.rows.put(key, "committed"));
            b.assertCurrent(changed);
          });
    }
    b.manager().sync();
    assertThat(b.held(changed)).isPositive();
    b.assertCurrent(changed);
  }

  private static void adapterCalls(Node a, Node b) {
    TieredCache<Integer, String> cacheOfB =
        b.manager().cache("rows", Integer.class, String.class).build();
    var cacheOfA = a.manager().cache("rows", Integer.class, String.class).build();
    CacheAccess<Integer, String> onB = CacheAccess.of(cacheOfB);
    Supplier<Long> fillAll =
        () -> {
          Fence fence = ManagerAccess.of(b.awaitHealth().manager()).fence();
          return CHANGED.stream()
              .filter(key -> onB.fill(key, "row", fence, Set.of()).join())
              .count();
        };

    LockAccess.of(cacheOfA).lockAsync(CHANGED, 7, ofMinutes(1)).join();
    assertThat(fillAll.get()).isZero();
    LockAccess.of(cacheOfA).unlockAsync(CHANGED, 7).join();
    assertThat(fillAll.get()).isEqualTo(CHANGED.size());
    LockAccess.of(cacheOfA).lockAsync(null, 7, ofMinutes(1)).join();
    assertThat(fillAll.get()).isZero();
    LockAccess.of(cacheOfA).unlockAsync(null, 7).join();
    assertThat(fillAll.get()).isEqualTo(CHANGED.size());

    Set<Integer> walked = new HashSet<>();
    EntryAccess.of(cacheOfA).keyPages().forEachRemaining(walked::addAll);
    assertThat(walked).containsExactlyInAnyOrderElementsOf(CHANGED);
    assertThat(EntryAccess.of(cacheOfB).touch(1, ofMinutes(60)).join()).isTrue();
    assertThat(EntryAccess.of(cacheOfB).remainingLife(1)).isGreaterThan(ofMinutes(30));
    EntryAccess.of(cacheOfA)
        .update(2, EntryAccess.Isolation.LEASED, value -> Update.put(value + "!"));
    b.manager().sync();
    assertThat(cacheOfB.get(2)).isEqualTo("row!");
  }

  private static void bloomGuard(Node a, Node b) {
    List<TieredCache<Integer, String>> caches =
        Stream.of(a, b)
            .map(
                node ->
                    node.manager()
                        .cache("guarded", Integer.class, String.class)
                        .bloomGuard(BloomGuard.of(10_000, CHANGED::stream))
                        .build(key -> "row"))
            .toList();
    a.awaitHealth();
    b.awaitHealth();
    for (int key : keys(1_000, 1_024)) {
      assertThat(caches.get(1).lookup(key).source()).isEqualTo(Source.GUARD);
      caches.get(0).invalidate(key);
      assertThat(caches.get(1).get(key)).isEqualTo("row");
    }
    assertThat(caches.get(1).getAll(CHANGED)).hasSameSizeAs(CHANGED);
  }

  @Test
  void aFailoverLosesNoChangeAndNoOtherRecord() {
    try (RedisCluster cluster = RedisCluster.startWithReplicas()) {
      Node writer = shop.start(builder(cluster).redisTimeout(ofSeconds(2))).awaitHealth();
      Node reader = shop.start(builder(cluster).redisTimeout(ofSeconds(2))).awaitHealth();
      writer.warm(keys(0, 3_000));
      cluster.awaitReplication();
      RedisServer doomed = cluster.primaries().get(0);

      cluster.cutReplication(doomed);
      CHANGED.forEach(key -> writer.update(key, "new"));
      try (Traffic traffic = new Traffic(writer, keys(60, 100))) {
        traffic.awaitChanges(40);
        cluster.killPrimary(doomed);
        eventually()
            .until(
                () -> {
                  assertThat(reader.cache().getAllPresent(CHANGED)).doesNotContainValue("old");
                  return reader.held(UNTOUCHED) == UNTOUCHED.size();
                });
        traffic.awaitChanges(40);
      }
      writer.awaitHealth();
      reader.awaitHealth().assertCurrent(keys(0, 100));
    }
  }

  @Test
  void aSlotMovesWhileCallsGoOn() {
    try (RedisCluster cluster = RedisCluster.start()) {
      Node writer = shop.start(builder(cluster).redisTimeout(ofSeconds(1))).awaitHealth();
      Node reader = shop.start(builder(cluster).redisTimeout(ofSeconds(1))).awaitHealth();
      eventually().until(() -> writer.cache().getAll(keys(0, 3_000)).size() == 3_000);
      int slot = cluster.slotOf(stateKeyOn(cluster.primaries().get(0)));

      try (Traffic traffic = new Traffic(writer, CHANGED)) {
        cluster.migrateSlot(
            slot,
            cluster.primaries().get(1),
            () -> {
              traffic.awaitChanges(CHANGED.size());
              keys(60, 100).forEach(key -> writer.put(key, "new"));
              eventually().untilAsserted(() -> reader.assertCurrent(keys(60, 100)));
            });
        traffic.awaitChanges(CHANGED.size());
      }
      writer.awaitHealth();
      reader.awaitHealth().assertCurrent(keys(0, 100));
      assertThat(reader.held(UNTOUCHED)).isEqualTo(UNTOUCHED.size());
    }
  }
}
