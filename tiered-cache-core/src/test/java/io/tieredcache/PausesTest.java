package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.Database.Gate;
import io.tieredcache.Lookup.Source;
import io.tieredcache.adapter.BuilderAccess;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A timer that runs late, or a JVM that has been paused, prolongs no value's life. */
class PausesTest {
  @RegisterExtension final Nodes nodes = new Nodes();

  private final Database<Integer, String> database = new Database<>();
  private final FakeTime time = new FakeTime();

  private static CacheBuilder<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class);
  }

  @ParameterizedTest
  @EnumSource
  void noReadServesAValuePastItsDeadline(Style style) {
    TieredCache<Integer, String> cache =
        rows(nodes.start(time)).timeToLive(Duration.ofSeconds(5)).build();
    cache.put(1, "old");
    assertThat(style.get(cache, 1)).isEqualTo("old");

    time.pause(Duration.ofSeconds(5));

    assertThat(style.get(cache, 1)).isNull();
  }

  @ParameterizedTest
  @EnumSource
  void aNodeThatWakesCatchesUpBeforeItServes(Style style) {
    TieredCache<Integer, String> paused =
        style.build(rows(nodes.start(node -> node.timekeeper(time))), database);
    TieredCache<Integer, String> writer = rows(nodes.start()).build();
    paused.putAll(Map.of(1, "old", 2, "unchanged"));
    database.set(1, "new");
    writer.invalidate(1);

    time.pause(Duration.ofSeconds(2));

    assertThat(style.get(paused, 1)).isEqualTo("new");
    assertThat(paused.lookup(2).source()).isEqualTo(Source.L1);
  }

  @Test
  void aReadAfterAPauseJoinsNoLoadFromBeforeIt() {
    TieredCache<Integer, String> paused =
        rows(nodes.start(node -> node.timekeeper(time))).build(database);
    database.set(1, "old");
    Gate gate = database.holdNextQuery();
    CompletableFuture<String> earlier = paused.async().get(1);
    gate.awaitQuery();
    database.set(1, "new");
    rows(nodes.start()).build().invalidate(1);

    time.pause(Duration.ofSeconds(2));
    CompletableFuture<String> later = paused.async().get(1);
    gate.open();

    assertThat(later.join()).isEqualTo("new");
    assertThat(earlier.join()).isEqualTo("old");
  }

  @Test
  void aNodeThatWakesWithoutRedisStillServesItsBackups() {
    try (Link link = Link.to(RedisServer.shared())) {
      TieredCache<Integer, String> paused =
          rows(nodes.start(node -> node.redis(link.redisUri()).timekeeper(time))).build(database);
      paused.put(1, "old");
      database.failWith(new IOException());
      link.cut();

      time.pause(Duration.ofSeconds(3));

      assertThat(paused.lookup(1).source()).isEqualTo(Source.BACKUP);
    }
  }

  @Test
  void aNodeWithoutRedisServesNoUnconfirmedEntryIfItsBackupIsTurnedOff() {
    try (Link link = Link.to(RedisServer.shared())) {
      TieredCacheManager node = nodes.start(it -> it.redis(link.redisUri()).timekeeper(time));
      TieredCache<Integer, String> turnedOff = rows(node).backup(Backup.off()).build();
      CacheBuilder<Integer, String> builder = node.cache("spring", Integer.class, String.class);
      BuilderAccess.of(builder).keepBackupOnlyWithLoader();
      TieredCache<Integer, String> offByDefault = builder.build();
      turnedOff.put(1, "old");
      offByDefault.put(1, "old");
      link.cut();

      time.pause(Duration.ofSeconds(3));

      assertThat(turnedOff.getIfPresent(1)).isNull();
      assertThat(offByDefault.getIfPresent(1)).isEqualTo("old");
    }
  }

  @Test
  void anExecutorThatRunsTasksOnItsCallerNeverGetsTheTimersThread() {
    List<Thread> seeders = new CopyOnWriteArrayList<>();
    TieredCacheManager node =
        nodes.start(
            Nodes.Store.IN_PROCESS, builder -> builder.timekeeper(time).executor(Runnable::run));
    BloomGuard<Integer> guard =
        BloomGuard.of(
            10,
            () -> {
              seeders.add(Thread.currentThread());
              return Stream.of(1);
            });
    rows(node).bloomGuard(guard.withRebuildInterval(Duration.ofSeconds(1))).build();

    eventually(
        () -> {
          time.advance(Duration.ofSeconds(1));
          assertThat(seeders).hasSizeGreaterThan(1);
        });

    assertThat(seeders).doesNotContain(Thread.currentThread());
  }
}
