package io.tieredcache.internal.sync.simulation;

import static io.tieredcache.internal.sync.simulation.FakeRedis.ABSENT;
import static io.tieredcache.internal.sync.simulation.Keys.withoutTag;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.ManagerStats;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.sync.SyncSettings.Limits;
import io.tieredcache.internal.sync.simulation.Shape.Channels;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Redis tells the nodes, so the bus may wait: what that saves, and what it must not cost. */
class PublicationTest {
  private static final int PRICE = 0;
  private static final int OTHER_PRICE = 1;
  private static final int STOCK = Keys.PER_CACHE;

  /** Four hops of the fake network: to Redis and back, and through the bus. */
  private static final int PROMPT_MILLIS = 32;

  private final Scheduler time = new Scheduler(1, null);
  private World world;
  private SimulatedNode writer;
  private Site.Shard shard;

  /** Starts nodes, in turn at each site, and fills both tiers with version 0 of each key. */
  private void start(int sites, int nodes) {
    List<Integer> shards = sites == 1 ? List.of(1) : List.of(1, 1);
    world =
        new World(time, new Shape(shards, nodes, true, 1_000, 1_000, Limits.DEFAULT, Channels.ALL));
    writer = node(0);
    shard = writer.site.shards.get(0);
    for (SimulatedNode node : world.nodes) {
      while (node.l1.versions[PRICE] == ABSENT) {
        node.readAll(0);
        time.run(1_100);
      }
    }
  }

  private SimulatedNode node(int index) {
    return world.nodes.get(index);
  }

  /** Makes a change every 2 ms, and ends just after the writer has sent a batch. */
  private void keepBusy(SimulatedNode node, int millis) {
    for (int passed = 0; passed < millis || node.clock.now() % 200 > 1; passed += 2) {
      node.invalidate(STOCK, 0);
      time.run(2);
    }
  }

  private boolean busHasPrice() {
    return world.topic.notices.stream().anyMatch(notice -> notice.replaces(PRICE, 0));
  }

  /** Leaves a change of the price in Redis and with the other nodes, but not on the bus. */
  private void killWriterAfterDelayedChange() {
    keepBusy(writer, 200);
    writer.invalidate(PRICE, 0);
    time.run(PROMPT_MILLIS);
    writer.kill();
    assertThat(busHasPrice()).isFalse();
  }

  private void failOverTo(FakeRedis replica) {
    shard.primary().isUp = false;
    FakeRedis successor = world.promote(shard, replica);
    world.nodes.forEach(node -> node.store.routes.get(0).moveTo(successor));
  }

  @Test
  void aChangeArrivesAtOnceThoughTheBusIsDown() {
    start(1, 2);
    writer.channel.link.cut(60_000);
    writer.invalidate(PRICE, 0);

    time.run(16);
    assertThat(node(1).l1.versions[PRICE]).isEqualTo(ABSENT);
    assertThat(new ManagerStats(node(1).tier.counts()).repairs()).isZero();
  }

  @Test
  void aLaterMessageDoesNotHideALostOne() {
    start(1, 2);
    writer.channel.link.cut(60_000);
    node(1).store.usesChannels = false;
    writer.invalidate(PRICE, 0);
    time.run(8);
    node(1).store.usesChannels = true;
    writer.invalidate(OTHER_PRICE, 0);

    time.run(700);
    assertThat(withoutTag(node(1).l1.versions)).containsExactly(ABSENT, ABSENT, 0, 0, 0, 0);
    assertThat(new ManagerStats(node(1).tier.counts()).repairs()).isOne();
  }

  @Test
  void aPutReplacesAnotherNodesEntryWithoutAMiss() {
    start(1, 2);
    writer.put(PRICE);

    time.runUntil(() -> node(1).l1.versions[PRICE] != 0, PROMPT_MILLIS);
    assertThat(node(1).l1.versions[PRICE]).isOne();
  }

  @Test
  void aReplacedEntryStopsAnsweringWhenRedisFallsSilent() {
    start(1, 2);
    writer.put(PRICE);
    time.runUntil(() -> node(1).openCalls > 0, PROMPT_MILLIS);
    node(1).store.routes.get(0).link.cut(10_000);
    node(1).tier.sync();
    assertThat(node(1).l1.versions[PRICE]).isZero();

    time.run(400);
    assertThat(node(1).l1.versions[PRICE]).isEqualTo(ABSENT);
  }

  @Test
  void aBusyWriterSendsEveryChangeInFiveBatchesASecond() {
    start(1, 2);
    keepBusy(writer, 2_000);
    time.run(250);

    assertThat(world.topic.notices).hasSameSizeAs(world.database.commits);
    assertThat(writer.channel.publishedAt).hasSizeBetween(10, 14);
    assertThat(node(1).channel.subscriber.isUrgent()).isFalse();
  }

  @Test
  void aChangeAfterAQuietTimeDoesNotWait() {
    start(1, 2);
    keepBusy(writer, 200);
    time.run(500);
    writer.invalidate(PRICE, 0);

    time.run(PROMPT_MILLIS);
    assertThat(busHasPrice()).isTrue();
  }

  @Test
  void aChangeThatNoOtherNodeKnowsOfDoesNotWait() {
    start(1, 1);
    keepBusy(writer, 200);
    writer.invalidate(PRICE, 0);

    time.run(PROMPT_MILLIS);
    assertThat(busHasPrice()).isTrue();
  }

  @Test
  void aDelayedLockIsNotOvertakenByAChangeWithoutRedis() {
    start(1, 2);
    keepBusy(writer, 200);
    Change lock = new Change(Change.Kind.LOCK, "prices", "0", 7, 60_000);
    Change unlock = new Change(Change.Kind.UNLOCK, "prices", "0", 7, 0);
    writer.tier.committed(0, writer.tier.trustedTerm(0), 1, List.of(lock), true);
    writer.tier.recordElsewhere(List.of(unlock), writer.store.noAnswer);

    assertThat(writer.channel.published.stream().map(Event::changes))
        .endsWith(List.of(lock), List.of(unlock));
  }

  @Test
  void anotherSiteAsksABusyWriterToHurry() {
    start(2, 3);
    assertThatBusIsPromptBetween(writer, node(1));
    assertThat(new ManagerStats(node(1).tier.counts()).eventsPublished()).isZero();
  }

  @Test
  void aNodeWithoutChannelsAsksABusyWriterToHurry() {
    start(1, 3);
    node(1).store.usesChannels = false;
    assertThatBusIsPromptBetween(writer, node(1));
  }

  @Test
  void anOlderNodesChangeMakesTheOthersHurry() {
    start(1, 3);
    SimulatedNode older = node(1);
    older.store.usesChannels = false;

    older.invalidate(OTHER_PRICE, 0);
    time.run(500);

    assertThat(writer.channel.subscriber.isUrgent()).isTrue();

    assertThat(world.topic.partitions.get(0)).anyMatch(stored -> stored.event().term() == 0);
  }

  @Test
  void aBulkChangeThatRedisDoesNotPublishIsReadAtOnceAndHurriesNoWriter() {
    start(1, 2);
    writer.store.usesChannels = false;
    writer.invalidate(PRICE, 200);
    time.run(PROMPT_MILLIS);
    assertThat(node(1).channel.subscriber.isUrgent()).isTrue();

    time.run(1_500);
    assertThat(node(1).channel.subscriber.isUrgent()).isFalse();
    assertThat(node(1).channel.published).isEmpty();
  }

  private void assertThatBusIsPromptBetween(SimulatedNode busy, SimulatedNode reader) {
    keepBusy(busy, 30_000);
    busy.invalidate(PRICE, 0);
    time.run(PROMPT_MILLIS);
    assertThat(reader.l1.versions[PRICE]).isEqualTo(ABSENT);
    assertThat(reader.channel.subscriber.isUrgent()).isTrue();
  }

  @Test
  void writersBatchAgainOnceNobodyDependsOnTheBus() {
    start(2, 3);
    keepBusy(writer, 500);
    node(1).kill();
    time.run(21_000);
    writer.channel.publishedAt.clear();

    keepBusy(writer, 1_000);
    assertThat(writer.channel.publishedAt).hasSizeLessThan(10);
  }

  @Test
  void anOutsideProducerMakesNodesReadAtOnce() {
    start(1, 2);
    world.produce(PRICE);
    time.run(PROMPT_MILLIS);
    assertThat(world.nodes).allMatch(node -> node.channel.subscriber.isUrgent());
  }

  @Test
  void aDeadWritersDelayedChangeSurvivesAFailoverThatLosesIt() {
    start(1, 2);
    FakeRedis lagging = shard.primary().copy();
    killWriterAfterDelayedChange();
    failOverTo(lagging);

    world.healAndJudge();
    assertThat(shard.primary().values[PRICE]).isNotZero();
  }

  @Test
  void aDeadWritersDelayedChangeIsRelayedSoThatItOutlivesAllNodes() {
    start(1, 2);
    FakeRedis snapshot = shard.primary().copy();
    killWriterAfterDelayedChange();
    time.run(10_500);
    node(0).kill();
    failOverTo(snapshot);

    world.addNode(writer.site).start();
    world.awaitRest();
    assertThat(withoutTag(shard.primary().values)).containsExactly(ABSENT, 0, 0, ABSENT, 0, 0);
  }

  private void lockPrice() {
    Command lock = new Command.Lock("prices", "0", 7, Command.LOCK_MILLIS);
    writer.execute(List.of(lock), (index, reply) -> {}, replies -> {});
    time.run(PROMPT_MILLIS);
  }

  @Test
  void aDeadWritersSlowCommitLeavesNothingStaleAtAnotherSite() {
    start(2, 3);
    SimulatedNode abroad = node(1);
    writer.channel.link.cut(60_000);
    lockPrice();
    writer.kill();
    time.run(12_000);
    abroad.readAll(0);
    time.run(1_100);
    assertThat(abroad.l1.versions[PRICE]).isZero();

    world.database.commit(1 << PRICE, writer);
    time.run(8_000);

    assertThat(abroad.l1.versions[PRICE]).isEqualTo(ABSENT);
    assertThat(abroad.site.shards.get(0).primary().values[PRICE]).isEqualTo(ABSENT);
  }

  @Test
  void aLockThatTheBusHasDeliveredIsNotRelayed() {
    start(1, 2);

    lockPrice();
    time.run(30_000);

    assertThat(node(1).channel.published).isEmpty();
  }

  @Test
  void aClosingNodeRelaysWithoutWaiting() {
    start(1, 2);
    killWriterAfterDelayedChange();
    node(0).close();
    assertThat(busHasPrice()).isTrue();
  }

  @Test
  void aClosingWriterSendsItsDelayedChanges() {
    start(1, 2);
    keepBusy(writer, 200);
    writer.invalidate(PRICE, 0);
    time.run(PROMPT_MILLIS);
    writer.close();
    assertThat(busHasPrice()).isTrue();
  }

  @Test
  void aChangeThatADeposedPrimaryPublishedReachesItsSuccessor() {
    start(1, 2);
    FakeRedis successor = world.promote(shard, shard.primary());
    FakeStore.Route route = node(1).store.routes.get(0);
    route.subscribedTo = route.server;
    route.moveTo(successor);
    time.run(3_000);
    writer.channel.link.cut(60_000);
    writer.invalidate(PRICE, 0);

    time.run(700);
    assertThat(withoutTag(successor.values)).containsExactly(ABSENT, 0, 0, 0, 0, 0);
  }

  @Test
  void aChangeFromADeposedPrimaryIsBroughtToEachLaterServerUntilTheBusHasIt() {
    start(1, 2);
    FakeRedis successor = world.promote(shard, shard.primary());
    FakeStore.Route route = node(1).store.routes.get(0);
    route.subscribedTo = route.server;
    route.moveTo(successor);
    time.run(3_000);
    FakeRedis lagging = successor.copy();
    writer.channel.link.cut(60_000);
    writer.invalidate(PRICE, 0);
    time.run(700);

    route.moveTo(world.promote(shard, lagging));
    time.run(700);
    assertThat(route.server.values[PRICE]).isEqualTo(ABSENT);
  }
}
