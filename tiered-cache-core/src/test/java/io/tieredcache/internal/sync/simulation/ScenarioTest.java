package io.tieredcache.internal.sync.simulation;

import static io.tieredcache.internal.sync.simulation.FakeRedis.ABSENT;
import static io.tieredcache.internal.sync.simulation.Keys.withoutTag;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.Reply.Status;
import io.tieredcache.internal.sync.SyncSettings.Limits;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Chosen fault schedules, with what they may cost and how long they may take. */
class ScenarioTest {
  private static final int PRICE = 0;
  private static final int OTHER_PRICE = 1;
  private static final int STOCK = Keys.PER_CACHE;
  private static final int OTHER_STOCK = STOCK + 1;
  private static final int LONG_MILLIS = 60_000;

  private final Scheduler time = new Scheduler(1, null);
  private World world;
  private SimulatedNode first;
  private SimulatedNode second;
  private Site.Shard shard;

  /** Starts two nodes, and fills both tiers with version 0 of each key. */
  private void start(int sites, boolean hasBus) {
    List<Integer> shards = sites == 1 ? List.of(1) : List.of(1, 1);
    world = new World(time, Shape.withoutChannels(shards, 2, hasBus, new Limits(40, 1 << 20)));
    first = world.nodes.get(0);
    second = world.nodes.get(1);
    shard = first.site.shards.get(0);
    for (SimulatedNode node : world.nodes) {
      while (node.l1.versions[PRICE] == ABSENT) {
        node.readAll(0);
        time.run(1_100);
      }
    }
  }

  private static FakeStore.Route route(SimulatedNode node) {
    return node.store.routes.get(0);
  }

  private static int[] records(SimulatedNode node) {
    return withoutTag(route(node).server.values);
  }

  private Reply execute(SimulatedNode node, Command command) {
    CompletableFuture<Reply> reply = node.tier.execute(command);
    time.runUntil(reply::isDone, 1_000);
    assertThat(reply).isDone();
    return reply.join();
  }

  private static Command read(int key) {
    return new Command.GetOrLease(Keys.cacheOf(key), Keys.textOf(key), 1, 0, false);
  }

  private void produceMany(List<Change> changes) {
    world.topic.append(0, new Event(0, 0, 0, 0, changes));
    time.run(50);
  }

  private static List<Change> manyPrices() {
    return IntStream.range(0, 50)
        .mapToObj(i -> new Change(Change.Kind.INVALIDATE, "prices", "bulk" + i))
        .toList();
  }

  @Test
  void aNodeThatJoinsAnotherServersEpochBringsWhatThatLacks() {
    start(1, true);
    second.channel.link.cut(LONG_MILLIS);
    route(second).moveTo(world.promote(shard, shard.primary()));
    time.run(5_000);
    second.readAll(0);
    time.run(1_100);
    first.invalidate(PRICE, 0);
    time.run(3_000);
    assertThat(records(second)).containsOnly(0);

    route(first).moveTo(shard.primary());
    time.run(2_000);
    assertThat(withoutTag(second.l1.versions)).containsExactly(ABSENT, 0, 0, 0, 0, 0);
    world.healAndJudge();
  }

  @Test
  void aShardWithoutACheckpointIsNotReplayedFromItsNeighbours() {
    world = new World(time, Shape.withoutChannels(List.of(2), 1, true, Limits.DEFAULT));
    first = world.nodes.get(0);
    shard = first.site.shards.get(0);
    route(first).link.cut(LONG_MILLIS);
    shard.primary().flush();
    shard.primary().poll(this, new Place(0, 0));
    shard.primary().values[PRICE] = 0;
    world.produce(PRICE);
    time.run(3_000);
    first.kill();

    world.addNode(first.site).start();
    world.awaitRest();
    assertThat(shard.primary().values[PRICE]).isEqualTo(ABSENT);
  }

  @Test
  void aShardNoticesWhatItsNeighboursReplaySkips() {
    world = new World(time, Shape.withoutChannels(List.of(2), 1, true, Limits.DEFAULT));
    first = world.nodes.get(0);
    time.run(1_000);
    first.readAll(0);
    time.run(1_100);
    first.channel.link.cut(1_000);
    world.produce(OTHER_PRICE);
    world.topic.trim();
    shard = first.site.shards.get(0);
    route(first).moveTo(world.promote(shard, shard.primary()));

    time.run(1_000);
    world.healAndJudge();
    assertThat(first.store.routeOf(OTHER_PRICE).server.values[OTHER_PRICE]).isOne();
  }

  @Test
  void aReplayOfARecreatedTopicMakesUpForNothingThatTheOldOneTold() {
    start(1, true);
    route(second).moveTo(world.promote(shard, shard.primary()));
    time.run(2_500);
    second.channel.link.cut(200);
    first.invalidate(PRICE, 0);
    time.run(100);
    world.topic.recreate();
    time.run(3_000);
    assertThat(records(second)).containsOnly(0);

    world.healAndJudge();
    assertThat(first.l1.versions[PRICE]).isNotZero();
  }

  @Test
  void norForALaterImportOfWhatTheOldOneTold() {
    start(1, true);
    route(first).link.cut(8_000);
    second.channel.link.cut(500);
    world.produce(PRICE);
    time.run(300);
    world.topic.recreate();
    time.run(7_000);
    FakeRedis lagging = shard.primary().copy();
    assertThat(lagging.checkpoint).startsWith(world.topic.stream);
    time.run(3_000);
    assertThat(records(first)[PRICE]).isEqualTo(ABSENT);

    FakeRedis successor = world.promote(shard, lagging);
    world.nodes.forEach(node -> route(node).moveTo(successor));
    time.run(3_000);

    assertThat(records(first)[PRICE]).isEqualTo(ABSENT);
  }

  @Test
  void aNodeThatDiesBeforeItsResetLeavesTheCheckpointInTheOldTopic() {
    start(1, true);
    FakeRedis lagging = shard.primary().copy();
    time.run(2_000);
    first.invalidate(PRICE, 0);
    time.run(300);
    world.topic.recreate();
    time.run(3_000);
    second.kill();
    first.invalidate(STOCK, 0);
    time.run(300);

    route(first).moveTo(world.promote(shard, lagging));
    first.tier.sync();
    time.run(400);
    first.kill();
    SimulatedNode successor = world.addNode(first.site);
    successor.start();
    world.awaitRest();

    assertThat(records(successor)[PRICE]).isEqualTo(ABSENT);
  }

  @Test
  void aWriterImportsWhatAFailoverLostAndTheBusHasYetToTake() {
    start(1, true);
    first.channel.stallProducer(LONG_MILLIS);
    route(first).link.cut(100);
    FakeRedis lagging = shard.primary().copy();
    first.invalidate(PRICE, 0);
    time.run(1_500);
    assertThat(records(first)[PRICE]).isEqualTo(ABSENT);

    route(first).moveTo(world.promote(shard, lagging));
    time.run(700);
    assertThat(records(first)).containsExactly(ABSENT, 0, 0, 0, 0, 0);
  }

  @Test
  void anOverflowOfOwnChangesClearsTheLargestCacheOnly() {
    start(1, false);
    route(first).link.cut(LONG_MILLIS);
    first.invalidate(STOCK, 0);
    first.invalidate(PRICE, 50);
    time.run(1_000);

    route(first).link.restore();
    world.awaitRest();
    assertThat(records(first)).containsExactly(ABSENT, ABSENT, ABSENT, ABSENT, 0, 0);
    assertThat(withoutTag(second.l1.versions))
        .containsExactly(ABSENT, ABSENT, ABSENT, ABSENT, 0, 0);
  }

  @Test
  void anOverflowFromTheBusHoldsOneCacheBackUntilItIsReplayed() {
    start(2, true);
    route(first).link.cut(LONG_MILLIS);
    time.run(1_200);
    world.produce(PRICE);
    for (Change change : manyPrices()) {
      produceMany(List.of(change));
    }
    first.channel.link.cut(2_000);
    route(first).link.restore();
    time.run(700);
    assertThat(execute(first, read(OTHER_PRICE)).status()).isEqualTo(Status.FAILED);
    assertThat(execute(first, read(STOCK)).status()).isEqualTo(Status.DONE);
    assertThat(first.isHealthy()).isFalse();

    world.awaitRest();
    assertThat(records(first)).containsExactly(ABSENT, 0, 0, 0, 0, 0);
  }

  @Test
  void anOverflowThatCannotBeReplayedClearsThatCacheOnly() {
    start(2, true);
    route(first).link.cut(LONG_MILLIS);
    time.run(1_200);
    produceMany(manyPrices());
    first.channel.link.cut(LONG_MILLIS);
    route(first).link.restore();

    time.run(5_000);
    assertThat(records(first)).containsExactly(ABSENT, ABSENT, ABSENT, 0, 0, 0);
  }

  @Test
  void anOverflowByTooManyCachesStartsANewEpoch() {
    start(2, true);
    world.judge.excuseResets();
    route(first).link.cut(2_000);
    time.run(1_200);
    world.produce(PRICE);
    produceMany(
        IntStream.range(0, 50)
            .mapToObj(i -> new Change(Change.Kind.INVALIDATE, "cache" + i, "0"))
            .toList());

    world.awaitRest();
    assertThat(records(first)).containsOnly(ABSENT);
  }

  @Test
  void anAtomicCallWithoutAnAnswerReachesOtherSitesAndSparesItsOwnRecord() {
    start(2, true);
    Command update = SimulatedNode.write(0, 1, new Condition.HasVersion(1), Change.Kind.UPDATE);
    route(first).link.cut(100);

    assertThat(execute(first, update).status()).isEqualTo(Status.FAILED);
    world.awaitRest();
    assertThat(records(second)).containsExactly(ABSENT, 0, 0, 0, 0, 0);
    assertThat(records(first)).containsOnly(0);
  }

  @Test
  void aChangeThatThrewReachesOtherSitesOnceTheBusIsBack() {
    start(2, true);
    route(first).link.cut(6_000);
    first.channel.link.cut(6_000);
    first.invalidate(PRICE, 0);
    time.run(6_000);

    world.awaitRest();
    assertThat(withoutTag(second.l1.versions)).containsExactly(ABSENT, 0, 0, 0, 0, 0);
  }

  @Test
  void aCleanStopLongerThanRetentionKeepsTheRecords() {
    start(1, true);
    world.restartAfterRetention();
    assertThat(withoutTag(shard.primary().values)).doesNotContain(ABSENT);
    assertThat(world.nodes.get(0).isHealthy()).isTrue();
  }

  @Test
  void aClosingNodeImportsItsBacklog() {
    start(1, false);
    first.tier.recordElsewhere(List.of(Keys.invalidation(PRICE)), first.store.noAnswer);
    first.close();
    assertThat(withoutTag(shard.primary().values)).containsExactly(ABSENT, 0, 0, 0, 0, 0);
  }

  @Test
  void aChangeDoesNotPassAnEarlierOneThatAwaitsAnImport() {
    start(1, false);
    first.tier.recordElsewhere(List.of(Keys.invalidation(STOCK)), first.store.noAnswer);
    Command clear = Command.of(new Change(Change.Kind.INVALIDATE, "prices", null));
    Command put = SimulatedNode.write(0, 1, Condition.NONE, Change.Kind.PUT);
    first.tier.execute(clear);

    execute(first, put);
    assertThat(records(first)).containsExactly(1, ABSENT, ABSENT, ABSENT, 0, 0);
  }

  @Test
  void aCallEndsThoughItAlwaysReachesAnotherServerThanThePolls() {
    start(1, true);
    route(first).serverOfCalls = shard.primary().copy();
    assertThat(execute(first, read(PRICE)).failure()).hasMessageContaining("held back");
  }

  @Test
  void aRoundEndsThoughEachRequestReachesAnotherServer() {
    start(1, false);
    world.judge.excuseResets();
    route(first).changesServerEachTime = true;
    CompletableFuture<Void> synced = first.tier.sync();

    time.runUntil(synced::isDone, 1_000);
    assertThat(synced).isCompletedExceptionally();
  }

  @Test
  void aNodeSeesAChangeWithinTwoSecondsWithoutTheBus() {
    start(1, false);
    CompletableFuture<Void> polled = second.tier.sync();
    time.runUntil(polled::isDone, 100);
    first.invalidate(PRICE, 0);

    time.run(2_000);
    assertThat(second.l1.versions[PRICE]).isEqualTo(ABSENT);
  }

  @Test
  void aFailoverHoldsTheRecordsBackForOneAndAHalfSecondsAndKeepsThem() {
    start(1, true);
    FakeRedis lagging = shard.primary().copy();
    first.invalidate(PRICE, 0);
    time.run(100);
    FakeRedis successor = world.promote(shard, lagging);
    world.judge.forbidResets();
    world.nodes.forEach(node -> route(node).moveTo(successor));
    first.tier.sync();

    time.run(1_499);
    assertThat(first.isHealthy()).isFalse();
    // A tick, and two round trips.
    time.run(140);
    assertThat(first.isHealthy()).isTrue();
    assertThat(withoutTag(successor.values)).containsExactly(ABSENT, 0, 0, 0, 0, 0);
  }

  @Test
  void theBusVouchesForL1WhileRedisIsSilent() {
    start(1, true);
    route(first).link.cut(10_000);
    for (int tick = 0; tick < 95; tick++) {
      time.run(100);
      assertThat(first.vouchesForL1()).isTrue();
    }
  }

  @Test
  void aStartEndsAfterFifteenSecondsWhateverTheClientDoes() {
    start(1, true);
    SimulatedNode node = world.addNode(first.site);
    node.store.connected = new CompletableFuture<>();
    long before = time.now();

    node.start();
    assertThat(time.now() - before).isEqualTo(15_000);
    assertThat(node.isHealthy()).isFalse();
  }

  @Test
  void theBacklogOfOneServerReachesEachShardOfTheClusterThatItProvesToBe() {
    world = new World(time, Shape.withoutChannels(List.of(2), 1, false, Limits.DEFAULT));
    world.nodes.get(0).readAll(0);
    time.run(1_100);
    Site site = world.sites.get(0);
    SimulatedNode node = new SimulatedNode(world, site, site.primaries().subList(0, 1));
    route(node).link.cut(LONG_MILLIS);
    node.start();
    node.clear("prices");
    node.invalidate(OTHER_STOCK, 0);

    node.store.addShard(site.primaries().get(1));
    node.tier.resharded();
    route(node).link.restore();
    time.run(1_000);
    assertThat(withoutTag(world.nodes.get(0).l1.versions))
        .containsExactly(ABSENT, ABSENT, ABSENT, 0, ABSENT, 0);
  }
}
