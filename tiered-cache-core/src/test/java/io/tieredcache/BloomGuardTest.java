package io.tieredcache;

import static io.tieredcache.Nodes.PATIENCE;
import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Health.Part;
import io.tieredcache.Lookup.Source;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BloomGuardTest {
  private static final long UNKNOWN = 1_000_000_000;

  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Long, String> database = new Database<>();
  private final Set<Long> ids = ConcurrentHashMap.newKeySet();
  private final AtomicInteger seedings = new AtomicInteger();

  /** Runs half-way through each seeding. */
  private volatile Step midway = () -> {};

  private BloomGuard<Long> guard = BloomGuard.of(1_000, this::seeds).withFalsePositiveRate(1e-6);

  private interface Step {
    void run() throws Exception;
  }

  private record Node(TieredCacheManager manager, TieredCache<Long, String> cache) {
    Node ready() {
      eventually(() -> assertThat(rejects(UNKNOWN)).isTrue());
      return this;
    }

    boolean rejects(long key) {
      return cache.lookupIfPresent(key).source() == Source.GUARD;
    }
  }

  @BeforeEach
  void fillDatabase() {
    LongStream.range(0, 100).forEach(this::create);
  }

  private void create(long id) {
    database.set(id, "row " + id);
    ids.add(id);
  }

  private Stream<Long> seeds() {
    seedings.incrementAndGet();
    List<Long> snapshot = List.copyOf(ids);
    return snapshot.stream()
        .peek(
            id -> {
              if (id.equals(snapshot.get(snapshot.size() / 2))) {
                try {
                  midway.run();
                } catch (Exception e) {
                  throw new IllegalStateException(e.getMessage(), e);
                }
              }
            });
  }

  private Node start() {
    return start(Style.BULK, builder -> {});
  }

  private Node start(Style style, Consumer<ManagerBuilder> settings) {
    return on(nodes.start(settings), style);
  }

  private Node on(TieredCacheManager manager, Style style) {
    return new Node(
        manager,
        style.build(manager.cache("rows", Long.class, String.class).bloomGuard(guard), database));
  }

  private String shelved(String part) {
    return nodes.recordKey("%23internal", part + ":0:rows");
  }

  @ParameterizedTest
  @EnumSource
  void rejectsUnknownKeysWithoutQueryOrRoom(Style style) {
    Node node = start(style, builder -> {}).ready();
    long before = node.cache.stats().bloomRejections();

    LongStream.range(0, 50).forEach(i -> assertThat(style.get(node.cache, UNKNOWN + i)).isNull());

    assertThat(database.queries()).isEmpty();
    assertThat(node.cache.stats().bloomRejections()).isEqualTo(before + 50);
    assertThat(node.cache.stats().size()).isZero();
    assertThat((List<?>) RedisServer.shared().command("KEYS", nodes.recordKey("rows", "*")))
        .isEmpty();
    assertThat(style.get(node.cache, 7L)).isEqualTo("row 7");
  }

  @ParameterizedTest
  @EnumSource
  void neverRejectsWhatAnotherNodeJustAnnounced(Style style) {
    Node writer = start().ready();
    Node reader = start(style, builder -> {}).ready();

    for (long id = 100; id < 150; id++) {
      assertThat(style.get(reader.cache, id)).isNull();
      create(id);
      if (id % 2 == 0) {
        style.invalidate(writer.cache, id);
      } else {
        style.put(writer.cache, id, "row " + id);
      }
      assertThat(style.get(reader.cache, id)).isEqualTo("row " + id);
    }
    assertThat(seedings).hasValue(1);
  }

  @Test
  void nodesThatStartTogetherSeedOnce() {
    List<TieredCacheManager> managers = Stream.generate(nodes::start).limit(3).toList();
    managers.stream().map(manager -> on(manager, Style.BULK)).toList().forEach(Node::ready);
    assertThat(seedings).hasValue(1);
  }

  @Test
  void joiningNodeTakesTheSharedCopyAndLaterKeys() {
    guard = BloomGuard.of(300_000, this::seeds).withFalsePositiveRate(1e-6); // Several chunks.
    Node first = start().ready();
    create(500);
    first.cache.invalidate(500L);

    Node joiner = start().ready();

    assertThat(joiner.cache.getAll(ids)).hasSize(101);
    assertThat(seedings).hasValue(1);
  }

  @Test
  void partlyEvictedCopyIsRenewedByAnotherNode() {
    start().ready();
    eventually(
        () -> assertThat(RedisServer.shared().command("EXISTS", shelved("index"))).isEqualTo(1L));
    assertThat(RedisServer.shared().command("DEL", shelved("chunk"))).isEqualTo(1L);

    Node joiner = start();

    assertThat(joiner.cache.getAll(ids)).hasSize(100);
    joiner.ready();
    assertThat(ids).noneMatch(joiner::rejects);
    assertThat(seedings).hasValue(1);
  }

  @Test
  void everythingPassesUntilTheSeedingIsComplete() {
    CountDownLatch resume = new CountDownLatch(1);
    midway = resume::await;
    Node node = start();
    eventually(() -> assertThat(seedings).hasValue(1));

    assertThat(node.cache.getAll(ids)).hasSize(100);
    assertThat(node.rejects(UNKNOWN)).isFalse();
    assertThat(node.manager.health().isDegraded(Part.BLOOM_FILTER)).isTrue();

    resume.countDown();
    node.ready();
    assertThat(node.manager.health().isHealthy()).isTrue();
  }

  @Test
  void seedingThatStopsEarlyIsNeverUsed() {
    midway =
        () -> {
          throw new IllegalStateException("cursor closed");
        };
    Node node = start();
    eventually(() -> assertThat(node.manager.health().toString()).contains("cursor closed"));

    assertThat(ids).noneMatch(node::rejects);
    assertThat(node.rejects(UNKNOWN)).isFalse();
    assertThatThrownBy(() -> Style.join(node.cache.rebuildBloomFilter()))
        .isInstanceOf(TieredCacheException.class)
        .hasMessageContainingAll("rows", "cursor closed");

    midway = () -> {};
    node.cache.rebuildBloomFilter().join();
    assertThat(node.rejects(UNKNOWN)).isTrue();
  }

  @Test
  void rebuildRunsAsideAndReachesAllNodes() {
    Node builder = start().ready();
    Node other = start().ready();
    create(200); // As by a bulk import, which announces nothing.
    ids.remove(3L);
    CountDownLatch resume = new CountDownLatch(1);
    midway = resume::await;

    CompletableFuture<Void> rebuilt = builder.cache.rebuildBloomFilter();
    eventually(() -> assertThat(seedings).hasValue(2));
    create(201);
    other.cache.invalidate(201L);
    assertThat(List.of(builder, other)).allMatch(node -> node.rejects(200) && !node.rejects(201));
    resume.countDown();
    rebuilt.join();

    assertThat(List.of(builder, other)).noneMatch(node -> node.rejects(200) || node.rejects(201));
    assertThat(List.of(builder, other.ready())).allMatch(n -> n.rejects(3) && !n.rejects(201));
    assertThat(seedings).hasValue(2);
  }

  @Test
  void scheduledRebuildRunsOnOneNodeAtATimeAndLetsNoFloodThrough() {
    guard = guard.withRebuildInterval(Duration.ofMillis(400));
    AtomicInteger running = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    midway =
        () -> {
          most.accumulateAndGet(running.incrementAndGet(), Math::max);
          Thread.sleep(150);
          running.decrementAndGet();
        };
    List<Node> both = List.of(start().ready(), start().ready());
    int goal = seedings.get() + 3;
    ids.remove(3L);

    AtomicInteger passed = new AtomicInteger();
    eventually(
        () -> {
          passed.addAndGet((int) both.stream().filter(node -> !node.rejects(UNKNOWN)).count());
          assertThat(seedings).hasValueGreaterThanOrEqualTo(goal);
          assertThat(both).allMatch(node -> node.rejects(3));
        });
    assertThat(passed).hasValue(0);
    assertThat(most).hasValue(1);
  }

  @Test
  void filterThatFillsUpIsRebuiltLarger() {
    guard = BloomGuard.of(100, this::seeds);
    Node node = start().ready();

    LongStream.range(100, 3_000).forEach(this::create);
    node.cache.invalidateAll(ids);

    List<Long> unknown = LongStream.range(UNKNOWN, UNKNOWN + 2_000).boxed().toList();
    eventually(
        () -> {
          long before = node.cache.stats().bloomRejections();
          node.cache.getAllPresent(unknown);
          assertThat(node.cache.stats().bloomRejections() - before).isGreaterThan(1_960);
        });
    assertThat(node.cache.getAll(ids)).hasSize(3_000);
  }

  @Test
  void clearLetsAllPassUntilOneNodeHasSeededAgain() {
    Node clearing = start().ready();
    Node other = start().ready();
    create(200);

    clearing.cache.clear();
    clearing.cache.put(300L, "not among the seeds yet");

    assertThat(other.cache.get(200L)).isEqualTo("row 200");
    assertThat(List.of(clearing.ready(), other.ready())).noneMatch(node -> node.rejects(200));
    assertThat(other.cache.get(300L)).isEqualTo("not among the seeds yet");
    assertThat(seedings).hasValue(2);
  }

  @Test
  void nodeThatCannotConfirmRejectsNothing() {
    try (Link link = Link.to(RedisServer.shared())) {
      Node writer = start().ready();
      Duration timeout = Duration.ofSeconds(1);
      Node cutOff = start(Style.BULK, b -> b.redis(link.redisUri()).redisTimeout(timeout)).ready();
      link.cut();
      create(200);
      writer.cache.invalidate(200L);

      assertThat(cutOff.cache.get(200L)).isEqualTo("row 200");

      link.restore();
      assertThat(cutOff.ready().rejects(200)).isFalse();
    }
  }

  @Test
  void lostRedisLetsAllPassUntilSeededAgain() {
    Node node = start().ready();
    create(200);
    RedisServer.shared().command("DEL", "tc:{" + nodes.namespace() + "}");

    assertThat(node.cache.get(200L)).isEqualTo("row 200");
    assertThat(node.ready().rejects(200)).isFalse();
  }

  @Test
  void onAFullRedisEachNodeSeedsOnce() {
    try (RedisServer redis = RedisServer.start()) {
      List<TieredCacheManager> managers =
          Stream.generate(() -> nodes.start(builder -> builder.redis(redis.uri())))
              .limit(2)
              .toList();
      redis.command("CONFIG", "SET", "maxmemory", "1");
      Node first = on(managers.get(0), Style.BULK).ready();
      Node second = on(managers.get(1), Style.BULK).ready();

      first.cache.putAll(Map.of(200L, "new"));
      for (int i = 0; i < 200; i++) {
        assertThat(List.of(first, second)).allMatch(n -> n.rejects(UNKNOWN) && !n.rejects(200));
      }
      assertThat(seedings).hasValue(2);
      managers.forEach(TieredCacheManager::close);
    }
  }

  @Test
  void stuckSeedingIsInterruptedAndTriedAgain() {
    FakeTime time = new FakeTime();
    midway = new CountDownLatch(1)::await;
    Node node = on(nodes.start(time), Style.BULK);
    eventually(() -> assertThat(seedings).hasValue(1));

    eventually(
        () -> {
          time.jump(Duration.ofHours(2));
          midway = () -> {};
          assertThat(node.rejects(UNKNOWN)).isTrue();
        });
  }

  @Test
  void closingEndsARebuild() {
    nodes.mayLeaveLeases();
    Node node = start().ready();
    midway = new CountDownLatch(1)::await;
    CompletableFuture<Void> running = node.cache.rebuildBloomFilter();
    eventually(() -> assertThat(seedings).hasValue(2));
    CompletableFuture<Void> waiting = node.cache.rebuildBloomFilter();

    node.manager.close();

    for (CompletableFuture<Void> rebuild : List.of(running, waiting)) {
      eventually(() -> assertThat(rebuild).isCompletedExceptionally());
    }
    assertThat(node.cache.rebuildBloomFilter()).failsWithin(PATIENCE);
  }

  @Test
  void refusesAFilterTooLargeToShare() {
    assertThatThrownBy(() -> BloomGuard.of(Long.MAX_VALUE, this::seeds))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("expectedKeys", "256 MiB");
  }
}
