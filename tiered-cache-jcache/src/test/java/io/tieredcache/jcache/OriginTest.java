package io.tieredcache.jcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tieredcache.Backup;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import javax.cache.CacheException;
import javax.cache.CacheManager;
import javax.cache.integration.CacheLoaderException;
import javax.cache.integration.CompletionListenerFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Loaders and writers, under races and faults. */
class OriginTest extends TwoNodes {
  private final Database database = new Database();
  private final Gate gate = new Gate();

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void loadAllRunsInItsCallersContextAndInheritsNothing(boolean replace) throws Exception {
    ThreadLocal<String> tenant = new ThreadLocal<>();
    InheritableThreadLocal<String> secret = new InheritableThreadLocal<>();
    List<String> seen = new CopyOnWriteArrayList<>();
    database.afterLoad = () -> seen.add(tenant.get() + " " + secret.get());
    TieredConfiguration<String, Integer> configuration =
        new TieredConfiguration<String, Integer>(database.readThrough(numbers()))
            .customize(
                cache ->
                    cache.context(
                        tenant::get,
                        (name, task) -> {
                          tenant.set(name);
                          task.run();
                          tenant.remove();
                        }));
    create(configuration);
    secret.set("inherited");

    for (String name : List.of("acme", "globex")) {
      tenant.set(name);
      CompletionListenerFuture done = new CompletionListenerFuture();
      a.loadAll(Set.of(name), replace, done);
      done.get();
    }

    assertThat(seen).containsExactly("acme null", "globex null");
  }

  @Test
  void aColdKeyIsLoadedOnceInTheCluster() throws Exception {
    database.rows.put("k", 1);
    create(database.readThrough(numbers()));
    List<Callable<Integer>> readers = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      readers.addAll(List.of(() -> a.get("k"), () -> b.get("k")));
    }

    for (Future<Integer> reader : threads.invokeAll(readers)) {
      assertThat(reader.get()).isEqualTo(1);
    }
    assertThat(database.loads).hasValue(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRemovalFencesALoadWithoutWaitingForIt(boolean sameNode) throws Exception {
    database.rows.put("k", 1);
    database.afterLoad = gate::pass;
    create(database.readThrough(numbers()));
    Future<Integer> slow = threads.submit(() -> a.get("k"));
    gate.awaitArrival();

    database.rows.put("k", 2);
    assertThat((sameNode ? a : b).remove("k")).isFalse();
    gate.open();
    slow.get();
    sync();

    assertThat(List.of(a.get("k"), b.get("k"))).containsOnly(2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aNullAmongTheKeysIsRefusedBeforeAnyIsLoaded(boolean counted) {
    create(database.readThrough(numbers()).setStatisticsEnabled(counted));

    assertThatThrownBy(() -> a.getAll(new LinkedHashSet<>(Arrays.asList("k", null))))
        .isInstanceOf(NullPointerException.class);
    assertThat(database.loads).hasValue(0);
  }

  @Test
  void aReloadDoesNotUndoChangesMadeMeanwhile() throws Exception {
    database.rows.putAll(Map.of("put", 1, "removed", 1, "quiet", 1));
    database.afterLoad = gate::pass;
    create(database.readThrough(numbers()).setReadThrough(false));
    b.putAll(Map.of("put", 0, "quiet", 0));
    CompletionListenerFuture reload = new CompletionListenerFuture();
    a.loadAll(database.rows.keySet(), true, reload);
    gate.awaitArrival();

    b.put("put", 2);
    b.remove("removed");
    gate.open();
    reload.get();
    sync();

    assertThat(b.getAll(database.rows.keySet())).isEqualTo(Map.of("put", 2, "quiet", 1));
  }

  @Test
  void aBulkWriteDoesNotUndoChangesMadeMeanwhile() throws Exception {
    database.afterWrite = gate::pass;
    create(database.writeThrough(numbers()));
    Future<?> bulk = threads.submit(() -> a.putAll(Map.of("put", 1, "removed", 1, "quiet", 1)));
    gate.awaitArrival();

    b.put("put", 2);
    b.remove("removed");
    gate.open();
    bulk.get();
    sync();

    assertThat(database.writes).hasValue(3);
    assertThat(a.getAll(Set.of("put", "removed", "quiet"))).isEqualTo(Map.of("quiet", 1));
  }

  @Test
  void aWriterAndAListenerAreNotCalledAgainWhenTheLeaseIsLost() {
    create(database.writeThrough(numbers()));
    Heard heard = Heard.on(a, true);
    database.afterWrite = b::clear;

    assertThat(a.putIfAbsent("k", 1)).isTrue();

    assertThat(database.writes).hasValue(1);
    assertThat(a.get("k")).isNull();
    a.put("end", 0);
    assertThat(heard.before("end")).containsExactly("CREATED k null 1");
  }

  @Test
  void withoutRedisChangesInvalidateAndAtomicCallsFail() {
    try (Link link = Link.to(RedisServer.shared())) {
      Map<String, String> linked = new HashMap<>(settings);
      linked.put("tieredcache.redis", link.redisUri());
      try (CacheManager node = Nodes.start(linked)) {
        a = node.createCache(name, database.readThrough(database.writeThrough(numbers())));
        b = nodeB.createCache(name, database.readThrough(database.writeThrough(numbers())));
        b.putAll(Map.of("put", 1, "removed", 1));
        link.cut();

        a.put("put", 2);
        a.remove("removed");

        assertThat(database.rows).isEqualTo(Map.of("put", 2));
        assertThat(a.get("put")).isEqualTo(2);
        assertThatThrownBy(() -> a.putIfAbsent("new", 1)).isInstanceOf(CacheException.class);
        assertThat(node.unwrap(TieredCacheManager.class).health().isHealthy()).isFalse();
        await()
            .atMost(Duration.ofSeconds(60))
            .until(() -> b.getAll(Set.of("put", "removed")).equals(database.rows));
      }
    }
  }

  @Test
  void byDefaultEveryMissAndEveryFailureReachesTheLoader() {
    create(database.readThrough(numbers()));
    a.get("none");
    a.get("none");
    database.afterLoad = OriginTest::fail;

    for (int i = 0; i < 30; i++) {
      assertThatThrownBy(() -> a.get("k"))
          .isInstanceOf(CacheLoaderException.class)
          .hasRootCauseMessage("down");
    }
    assertThat(database.loads).hasValue(32);
  }

  private static void fail() {
    throw new UncheckedIOException(new IOException("down"));
  }

  @Test
  void theBackupAndTheNullGuardCanBeSwitchedOn() {
    database.rows.put("k", 1);
    create(
        database.readThrough(
            numbers()
                .customize(
                    cache ->
                        cache.backup(Backup.permanent()).nullTimeToLive(Duration.ofHours(1)))));
    a.getAll(Set.of("k", "none"));
    assertThat(b.get("none")).isNull();
    assertThat(database.loads).hasValue(1);

    database.rows.put("none", 5);
    a.remove("none");
    assertThat(a.get("none")).isEqualTo(5);

    database.afterLoad = OriginTest::fail;
    tiered(a).expire("k");
    assertThat(a.get("k")).isEqualTo(1);
  }

  @Test
  void anAnswerOfTheLoaderEndsTheBackup() {
    database.rows.put("k", 1);
    create(database.readThrough(numbers().customize(cache -> cache.backup(Backup.permanent()))));
    a.get("k");
    database.afterLoad =
        () -> {
          throw new NoSuchElementException();
        };
    tiered(a).expire("k");

    // The backup is served until its background refresh has had the answer.
    await()
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> a.get("k"))
                    .isInstanceOf(CacheLoaderException.class)
                    .hasCauseInstanceOf(NoSuchElementException.class));

    sync();
    database.afterLoad = OriginTest::fail;
    assertThatThrownBy(() -> b.get("k")).isInstanceOf(CacheLoaderException.class);
  }

  @Test
  void bloomSeedsKeepUnknownKeysFromTheLoader() {
    database.rows.put("k", 1);
    create(database.readThrough(numbers().setBloomSeeds(() -> database.rows.keySet().stream())));
    tiered(a).rebuildBloomFilter().join();

    assertThat(a.get("unknown")).isNull();
    assertThat(database.loads).hasValue(0);
    assertThat(a.get("k")).isEqualTo(1);
    b.put("new", 2);
    assertThat(a.get("new")).isEqualTo(2);
  }

  @Test
  void strictReadsSeeEachChangeAtOnce() {
    create(numbers().setStrictReads(true));

    for (int i = 0; i < 50; i++) {
      a.put("k", i);
      assertThat(b.get("k")).isEqualTo(i);
      a.put("k", -i);
      assertThat(b.<Integer>invoke("k", (entry, none) -> entry.getValue())).isEqualTo(-i);
    }
  }
}
