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

  private Socket connect() throws IOException {
    return new Socket(Ports.address(0).getAddress(), link.port());
  }

  private static Object ping(Socket socket) throws IOException {
    return new Resp(socket).send(Resp.encode("PING"));
  }
}
