package io.tieredcache.internal.redis;

import java.nio.channels.ClosedChannelException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.redisson.client.RedisClient;
import org.redisson.client.RedisConnection;
import org.redisson.client.protocol.CommandData;
import org.redisson.client.protocol.CommandsData;

/**
 * One socket to one server. Redisson opens it, with its TLS and credentials, but it is outside the
 * pool: a request then needs no checkout and no timers, and stays on one I/O thread. A link that
 * breaks is never reconnected, so nothing is sent twice.
 */
final class Link {
  /** Fails, with the reason, when the link can carry no more. */
  final CompletableFuture<Void> broken = new CompletableFuture<>();

  private final CompletableFuture<RedisConnection> connected;

  Link(RedisClient server) {
    connected = server.connectAsync().toCompletableFuture();
    connected.whenComplete(
        (connection, failure) -> {
          if (failure != null) {
            broken.completeExceptionally(failure);
            return;
          }
          connection.getChannel().closeFuture().addListener(closed -> close());
          broken.whenComplete((never, reason) -> connection.closeAsync());
        });
  }

  /**
   * Sends commands together, and completes when each has its result or error.
   *
   * @param unless keeps them from being sent, if it is done by the time the socket is open
   */
  CompletableFuture<Void> send(List<CommandData<?, ?>> commands, CompletableFuture<?> unless) {
    CompletableFuture<Void> answered = new CompletableFuture<>();
    connected.thenAccept(
        connection -> {
          if (!unless.isDone()) {
            connection
                .send(new CommandsData(answered, commands, false, false))
                .addListener(
                    written -> {
                      if (!written.isSuccess()) {
                        broken.completeExceptionally(written.cause());
                      }
                    });
          }
        });
    return answered;
  }

  /** Closing the link ends the wait, since a handshake never ends once its client is shut down. */
  void awaitConnected() {
    CompletableFuture.anyOf(connected, broken).join();
  }

  /** Returns whether the socket was ever open, so that commands may have left on it. */
  boolean hasConnected() {
    return connected.isDone() && !connected.isCompletedExceptionally();
  }

  void close() {
    broken.completeExceptionally(new ClosedChannelException());
  }
}
