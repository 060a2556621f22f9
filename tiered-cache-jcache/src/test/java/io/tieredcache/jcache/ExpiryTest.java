package io.tieredcache.jcache;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tieredcache.Backup;
import io.tieredcache.Jitter;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import javax.cache.expiry.CreatedExpiryPolicy;
import javax.cache.expiry.ExpiryPolicy;
import org.junit.jupiter.api.Test;

/** Deadlines are read from Redis, so that no test has to wait for one. */
class ExpiryTest extends TwoNodes {
  private static final javax.cache.expiry.Duration HOUR = javax.cache.expiry.Duration.ONE_HOUR;

  /** Ten minutes at first, and then as long after each access as the test says. */
  private static final class Policy implements ExpiryPolicy {
    volatile javax.cache.expiry.Duration onAccess = HOUR;

    @Override
    public javax.cache.expiry.Duration getExpiryForCreation() {
      return javax.cache.expiry.Duration.TEN_MINUTES;
    }

    @Override
    public javax.cache.expiry.Duration getExpiryForAccess() {
      return onAccess;
    }

    @Override
    public javax.cache.expiry.Duration getExpiryForUpdate() {
      return null;
    }
  }

  private final Policy policy = new Policy();

  private List<String> records() {
    return ((List<?>) RedisServer.shared().command("KEYS", "*" + name + "*"))
        .stream().map(Object::toString).toList();
  }

  private static Duration lifeOf(String record) {
    return Duration.ofMillis((Long) RedisServer.shared().command("PTTL", record));
  }

  private Duration life() {
    return lifeOf(records().get(0));
  }

  private void awaitProlonged() {
    await().atMost(ofMinutes(1)).until(() -> life().compareTo(ofMinutes(55)) > 0);
  }

  @Test
  void anAccessOnOneNodeProlongsTheEntryForAllWithoutAWritePerHit() {
    create(numbers().setExpiryPolicyFactory(() -> policy));
    a.put("k", 1);
    sync();
    assertThat(life()).isLessThanOrEqualTo(ofMinutes(10));

    b.get("k");
    awaitProlonged();
    sync();
    RedisServer.shared().command("PEXPIRE", records().get(0), "1800000");
    for (int i = 0; i < 1000; i++) {
      assertThat(b.get("k")).isEqualTo(1);
    }
    sync();

    assertThat(life()).isLessThanOrEqualTo(ofMinutes(30));
  }

  @Test
  void anUpdateKeepsTheDeadlineThatAnotherNodeHasMoved() {
    create(numbers().setExpiryPolicyFactory(() -> policy));
    a.put("k", 1);
    sync();
    b.get("k");
    awaitProlonged();

    a.put("k", 2);

    assertThat(life()).isBetween(ofMinutes(55), ofMinutes(61));
  }

  @Test
  void anAccessCountsWhenL1HasNoRoom() {
    create(numbers().customize(c -> c.maximumSize(0)).setExpiryPolicyFactory(() -> policy));
    a.put("k", 1);

    a.get("k");

    awaitProlonged();
  }

  @Test
  void aBackupIsServedWithoutWaitingForItsRefresh() {
    Database database = new Database();
    Gate gate = new Gate();
    database.afterLoad = gate::pass;
    create(
        database
            .readThrough(numbers().customize(cache -> cache.backup(Backup.permanent())))
            .setExpiryPolicyFactory(() -> policy));
    a.put("k", 1);
    tiered(a).expire("k");

    assertThat(a.get("k")).isEqualTo(1);
    gate.awaitArrival();
    assertThat(a.get("k")).isEqualTo(1);
    gate.open();
  }

  @Test
  void anAccessThatEndsTheEntryReachesOtherNodes() {
    create(numbers().setExpiryPolicyFactory(() -> policy));
    a.put("k", 1);
    sync();
    policy.onAccess = new javax.cache.expiry.Duration(TimeUnit.SECONDS, 0);

    assertThat(b.get("k")).isEqualTo(1);
    sync();

    assertThat(a.containsKey("k")).isFalse();
  }

  @Test
  void byDefaultEntriesAreEternal() {
    create(numbers());
    a.put("k", 1);

    assertThat(life()).isGreaterThan(Duration.ofDays(36_000));
  }

  @Test
  void theSettingsTimeToLiveAppliesToTheDefaultPolicy() {
    Map<String, String> own = new HashMap<>(settings);
    own.put("tieredcache.caches." + name + ".time-to-live", "1h");
    try (var node = Nodes.start(own)) {
      node.createCache(name, numbers()).put("k", 1);

      assertThat(life()).isBetween(ofMinutes(58), ofHours(1));
    }
  }

  @Test
  void jitterCanBeSwitchedOn() {
    create(
        numbers()
            .customize(cache -> cache.jitter(Jitter.spread(0.5)))
            .setExpiryPolicyFactory(CreatedExpiryPolicy.factoryOf(HOUR)));
    IntStream.range(0, 60).forEach(n -> a.put("k" + n, n));

    assertThat(records().stream().map(ExpiryTest::lifeOf))
        .anyMatch(life -> life.toMinutes() < 55)
        .anyMatch(life -> life.toMinutes() > 65);
  }
}
