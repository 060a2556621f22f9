package io.tieredcache.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

/**
 * Takes Sentinel and Cluster through every fault. It mostly waits on Redis's own timers, so it runs
 * only when named: {@code mvn test -pl tiered-cache-testkit -Dtest=TopologiesCheck}.
 */
class TopologiesCheck {
  @Test
  void sentinelLosesTheWritesAfterACut() {
    try (RedisSentinel group = RedisSentinel.start()) {
      group.primary().command("SET", "key", "replicated");
      group.awaitReplication();
      group.cutReplication();
      group.primary().command("SET", "key", "lost");
      RedisServer first = group.killPrimary();
      assertThat(group.primary().command("GET", "key")).isEqualTo("replicated");

      group.restart(first);
      assertThat(group.replicas()).containsExactly(first);

      group.cutReplication();
      group.primary().command("SET", "key", "lost");
      assertThat(group.failover()).isSameAs(first);
      group.awaitReplication();
      assertThat(group.nodes())
          .allSatisfy(node -> assertThat(node.command("GET", "key")).isEqualTo("replicated"));
    }
  }

  @Test
  void clusterFailsOverAndLosesTheWritesAfterACut() {
    try (RedisCluster cluster = RedisCluster.startWithReplicas()) {
      int slot = cluster.slotOf("key");
      RedisServer first = cluster.primaryOf(slot);
      first.command("SET", "key", "replicated");
      RedisServer second = cluster.failover(first);
      assertThat(cluster.primaryOf(slot)).isSameAs(second);

      cluster.cutReplication(second);
      second.command("SET", "key", "lost");
      assertThat(cluster.killPrimary(second).command("GET", "key")).isEqualTo("replicated");

      cluster.restart(second);
      assertThat(cluster.replicaOf(first)).isSameAs(second);
    }
  }

  @Test
  void aMigrationPausesWithKeysOnBothSides() {
    try (RedisCluster cluster = RedisCluster.start()) {
      int slot = cluster.slotOf("{a}");
      RedisServer source = cluster.primaryOf(slot);
      RedisServer target = cluster.primaries().stream().filter(n -> n != source).findAny().get();
      source.command("MSET", "{a}1", "1", "{a}2", "2");

      cluster.migrateSlot(
          slot,
          target,
          () -> {
            assertThat(source.command("DBSIZE")).isEqualTo(1L);
            assertThatThrownBy(() -> source.command("GET", "{a}3")).hasMessageStartingWith("ASK");
          });
      assertThat(cluster.primaryOf(slot)).isSameAs(target);
      assertThat(target.command("DBSIZE")).isEqualTo(2L);
    }
  }
}
