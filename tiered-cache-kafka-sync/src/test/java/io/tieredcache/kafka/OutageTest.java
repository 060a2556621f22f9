package io.tieredcache.kafka;

import static io.tieredcache.kafka.Node.eventually;
import static io.tieredcache.kafka.Node.invalidation;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.spi.Event;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.Link;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What a channel with the default timeout does when it cannot reach the broker. */
class OutageTest {
  private static KafkaServer kafka;

  private final LogTap log = new LogTap();
  private final String namespace = Node.newNamespace();

  @BeforeAll
  static void startBroker() {
    kafka = KafkaServer.start(4);
  }

  @AfterAll
  static void stopBroker() {
    kafka.close();
  }

  @Test
  void startsWithoutABrokerAndRecovers() {
    Link link = kafka.link(0);
    link.cut();
    try (Node node = openThrough(link)) {
      CompletableFuture<Void> published = node.channel.publish(invalidation("lost"));
      assertThat(published).isNotDone();
      assertAllFail(published, node.channel.replay(null, Node.HOUR));
      eventually()
          .until(
              () ->
                  log.linesWith("Cannot reach Kafka topic tiered-cache." + namespace).count() == 1);

      link.restore();
      node.replayUntilItWorks(null);
      node.publishUntilItWorks("heard");
      node.awaitKey("heard");
      assertThat(node.keys()).doesNotContain("lost");
    }
  }

  @Test
  void failsWhileFrozenAndThenMissesNothing() {
    Link link = kafka.link(1);
    try (Node node = openThrough(link);
        Node other = new Node(KafkaBus.create(kafka.bootstrapServers()), namespace)) {
      node.replayUntilItWorks(null);
      node.publishUntilItWorks("before");

      link.freeze();
      other.publishUntilItWorks("meanwhile");
      assertAllFail(
          node.channel.publish(invalidation("unknown")),
          node.channel.catchUp(),
          node.channel.replay(node.cursor, Node.HOUR));
      link.cut();
      link.restore();

      node.awaitKey("meanwhile");
      node.publishUntilItWorks("after");
      node.awaitKey("after");
      assertThat(node.calls).containsOnlyOnce("restart");
      assertThat(node.breaks).hasValue(0);
    }
  }

  @Test
  void goesOnFromItsPlaceAfterTheBrokerIsKilled() {
    try (KafkaServer own = KafkaServer.start();
        Node node = new Node(KafkaBus.create(own.bootstrapServers()), namespace)) {
      node.replayUntilItWorks(null);
      node.publishUntilItWorks("before");
      node.awaitKey("before");

      own.restart();

      node.publishUntilItWorks("after");
      node.awaitKey("after");
      assertThat(node.keys()).startsWith("before").endsWith("after");
      assertThat(node.breaks).hasValue(0);
    }
  }

  @Test
  void closeLeavesNoThreadOrConnection() {
    Link link = kafka.link(2);
    try (Node node = openThrough(link)) {
      node.replayUntilItWorks(null);
      node.publishUntilItWorks("a");
      assertThat(threads()).hasSize(6);
    }
    assertThat(threads()).isEmpty();
    eventually().until(() -> link.openConnections() == 0);
  }

  @Test
  void closeEndsAllWhileTheBrokerIsSilent() {
    Link link = kafka.link(3);
    List<CompletableFuture<Void>> waiting;
    try (Node node = openThrough(link)) {
      node.replayUntilItWorks(null);
      node.publishUntilItWorks("a");
      link.freeze();
      waiting = List.of(node.channel.publish(invalidation("b")), node.channel.catchUp());
    }
    assertThat(waiting).allMatch(CompletableFuture::isCompletedExceptionally);
    assertThat(threads()).isEmpty();
  }

  @Test
  void anUnresolvableBrokerIsLoggedOnceAndBoundsTheQueue() {
    // An invalid address literal is unresolvable without asking a name server.
    try (Node node = new Node(KafkaBus.create("[1:2:3]:9092"), namespace)) {
      Event large = invalidation("k".repeat(4096));
      List<CompletableFuture<Void>> futures =
          Stream.generate(() -> node.channel.publish(large)).limit(5_000).toList();

      assertThat(futures.get(4_999))
          .failsWithin(0, SECONDS)
          .withThrowableThat()
          .withMessageContaining("queue is full");
      assertThat(futures.get(0))
          .failsWithin(30, SECONDS)
          .withThrowableThat()
          .withCauseInstanceOf(TimeoutException.class)
          .withRootCauseInstanceOf(UnknownHostException.class);
      assertThat(log.linesWith("Cannot reach Kafka topic tiered-cache." + namespace)).hasSize(1);
      eventually().until(() -> !node.channel.publish(large).isDone());
    }
    assertThat(threads()).isEmpty();
  }

  private Node openThrough(Link link) {
    return new Node(
        KafkaBus.create(Map.of("bootstrap.servers", link.address(), "client.id", namespace)),
        namespace);
  }

  private static void assertAllFail(CompletableFuture<?>... futures) {
    eventually().until(() -> Stream.of(futures).allMatch(CompletableFuture::isDone));
    assertThat(futures).allMatch(CompletableFuture::isCompletedExceptionally);
  }

  private List<String> threads() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(name -> name.contains(namespace))
        .toList();
  }
}
