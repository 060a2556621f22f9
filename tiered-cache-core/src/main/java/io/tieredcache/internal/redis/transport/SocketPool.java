package io.tieredcache.internal.redis.transport;

import static java.util.concurrent.CompletableFuture.supplyAsync;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.redisson.client.RedisClient;
import org.redisson.client.RedisRedirectException;

/** One socket to each server in use, opened on demand. Redisson tells which server that is. */
public final class SocketPool {
  /** How long a request on these sockets may wait for its answer. */
  public final long patienceMillis;

  private final Topology topology;
  private final Executor opener;
  private final BiConsumer<RedisSocket, Throwable> onBreak;
  private final Map<RedisClient, RedisSocket> open = new ConcurrentHashMap<>();
  private boolean closed;

  public SocketPool(
      Topology topology,
      long patienceMillis,
      Executor opener,
      BiConsumer<RedisSocket, Throwable> onBreak) {
    this.patienceMillis = patienceMillis;
    this.opener = opener;
    this.topology = topology;
    this.onBreak = onBreak;
  }

  /** Returns the socket to a slot's primary, whatever the client's read mode. */
  public RedisSocket toPrimaryOf(int slot) {
    return to(topology.primaryOf(slot));
  }

  /** Returns the socket to the server that a {@code MOVED} or {@code ASK} names. */
  public CompletableFuture<RedisSocket> follow(Throwable redirect) {
    return topology.serverAt(((RedisRedirectException) redirect).getUrl()).thenApply(this::to);
  }

  private RedisSocket to(RedisClient server) {
    RedisSocket socket = open.get(server);
    return socket != null ? socket : connect(server);
  }

  private RedisSocket connect(RedisClient server) {
    RedisSocket socket;
    synchronized (this) {
      if (closed) {
        throw new IllegalStateException("the manager is closed");
      }
      RedisSocket raced = open.get(server);
      if (raced != null) {
        return raced;
      }
      // The socket may start one of Redisson's threads, which must not inherit from a caller.
      socket =
          new RedisSocket(server, supplyAsync(server::connectAsync, opener).thenCompose(c -> c));
      open.put(server, socket);
    }
    socket.broken.whenComplete(
        (never, reason) -> {
          open.remove(server, socket);
          onBreak.accept(socket, reason);
        });
    return socket;
  }

  public void tick() {
    open.values().forEach(socket -> socket.tick(patienceMillis));
  }

  public void close() {
    synchronized (this) {
      closed = true;
    }
    open.values().forEach(RedisSocket::close);
  }
}
