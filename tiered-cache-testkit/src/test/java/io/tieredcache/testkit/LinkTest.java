package io.tieredcache.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LinkTest {
  private final RedisServer redis = RedisServer.shared();
  @AutoClose private final Link link = Link.to(redis);

  @Test
  void carriesMoreThanItBuffersAndCountsConnections() throws IOException {
    byte[][] echo = Resp.encode("ECHO", "");
    echo[1] = new byte[20 << 20];
    new Random(1).nextBytes(echo[1]);
    try (Socket socket = connect()) {
      assertThat(new Resp(socket).send(echo)).isEqualTo(echo[1]);
      assertThat(link.openConnections()).isOne();
    }
    await().until(() -> link.openConnections() == 0);
  }

  @Test
  void aCutResetsAndRefusesUntilRestored() throws IOException {
    for (int round = 0; round < 20; round++) {
      try (Socket socket = connect()) {
        assertThat(ping(socket)).isEqualTo("PONG");
        link.cut();
        assertThatThrownBy(() -> ping(socket)).isInstanceOf(IOException.class);
      }
      assertThatThrownBy(this::connect).isInstanceOf(ConnectException.class);
      assertThat(link.openConnections()).isZero();
      link.restore();
    }
  }

  @Test
  void aOneSidedFreezeLetsTheRequestThroughAndHoldsTheReply() throws IOException {
    link.freeze(Link.Direction.TO_CLIENT);
    try (Socket socket = connect()) {
      socket.setSoTimeout(100);
      assertThatThrownBy(() -> new Resp(socket).send(Resp.encode("SET", "one-sided", "1")))
          .isInstanceOf(SocketTimeoutException.class);
      await().until(() -> "1".equals(redis.command("GET", "one-sided")));

      link.restore();
      socket.setSoTimeout(0);
      assertThat(socket.getInputStream().readNBytes(3)).asString().isEqualTo("+OK");
    }
  }

  @Test
  void aDelayLengthensTheRoundTrip() throws IOException {
    link.delay(Duration.ofMillis(50));
    try (Socket socket = connect()) {
      long start = System.nanoTime();
      ping(socket);
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(50));
    }
  }

  @Test
  void aThrottleLengthensALargeTransfer() throws IOException {
    link.throttle(1_000_000);
    try (Socket socket = connect()) {
      long start = System.nanoTime();
      new Resp(socket).send(Resp.encode("ECHO", "x".repeat(50_000)));
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(100));
    }
  }

  @Test
  void anOpenConnectionMovesOnlyInAHandOver() throws IOException {
    try (RedisServer other = RedisServer.start();
        Socket open = connect()) {
      other.command("SET", "only-on-the-other", "1");
      byte[][] exists = Resp.encode("EXISTS", "only-on-the-other");
      ping(open);

      link.moveNewConnectionsTo(other.port());
      assertThat(new Resp(open).send(exists)).isEqualTo(0L);
      try (Socket later = connect()) {
        assertThat(new Resp(later).send(exists)).isEqualTo(1L);
      }

      link.handOver(other.port());
      assertThat(new Resp(open).send(exists)).isEqualTo(1L);
    }
  }

  private Socket connect() throws IOException {
    return new Socket(Ports.address(0).getAddress(), link.port());
  }

  private static Object ping(Socket socket) throws IOException {
    return new Resp(socket).send(Resp.encode("PING"));
  }
}
