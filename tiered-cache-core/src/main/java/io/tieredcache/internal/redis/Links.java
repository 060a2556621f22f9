package io.tieredcache.internal.redis;

import static java.util.concurrent.CompletableFuture.supplyAsync;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.redisson.client.RedisClient;
import org.redisson.misc.RedisURI;

/** One link to each server in use, opened on demand. Redisson tells which server that is. */
final class Links {
  /** How long a request on these links may wait for its answer. */
  final long patienceMillis;

  private final Topology topology;
  private final Executor opener;
  private final BiConsumer<Link, Throwable> onBreak;
  private final Map<RedisClient, Link> open = new ConcurrentHashMap<>();
  private boolean closed;

  Links(
      Topology topology,
      long patienceMillis,
      Executor opener,
      BiConsumer<Link, Throwable> onBreak) {
    this.patienceMillis = patienceMillis;
    this.opener = opener;
    this.topology = topology;
    this.onBreak = onBreak;
  }

  /** Returns the link to a slot's primary, whatever the client's read mode. */
  Link toPrimaryOf(int slot) {
    return to(topology.primaryOf(slot));
  }

  /** Follows a redirect. */
  CompletableFuture<Link> to(RedisURI address) {
    return topology.serverAt(address).thenApply(this::to);
  }

  private Link to(RedisClient server) {
    Link link = open.get(server);
    return link != null ? link : connect(server);
  }

  private Link connect(RedisClient server) {
    Link link;
    synchronized (this) {
      if (closed) {
        throw new IllegalStateException("the manager is closed");
      }
      Link raced = open.get(server);
      if (raced != null) {
        return raced;
      }
      // The socket may start one of Redisson's threads, which must not inherit from a caller.
      link = new Link(server, supplyAsync(server::connectAsync, opener).thenCompose(c -> c));
      open.put(server, link);
    }
    link.broken.whenComplete(
        (never, reason) -> {
          open.remove(server, link);
          onBreak.accept(link, reason);
        });
    return link;
  }

  void tick() {
    open.values().forEach(link -> link.tick(patienceMillis));
  }

  void close() {
    synchronized (this) {
      closed = true;
    }
    open.values().forEach(Link::close);
  }
}
