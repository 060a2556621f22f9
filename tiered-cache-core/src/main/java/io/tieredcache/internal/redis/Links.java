package io.tieredcache.internal.redis;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.redisson.client.RedisClient;
import org.redisson.client.RedisNodeNotFoundException;
import org.redisson.connection.ClientConnectionsEntry;
import org.redisson.connection.ConnectionManager;
import org.redisson.connection.MasterSlaveEntry;
import org.redisson.misc.RedisURI;

/** One link to each server in use, opened on demand. Redisson tells which server that is. */
final class Links {
  private final ConnectionManager topology;
  private final BiConsumer<Link, Throwable> onBreak;
  private final Map<RedisClient, Link> open = new ConcurrentHashMap<>();
  private boolean closed;

  Links(ConnectionManager topology, BiConsumer<Link, Throwable> onBreak) {
    this.topology = topology;
    this.onBreak = onBreak;
  }

  /** Returns the link to a slot's primary, whatever the client's read mode. */
  Link toPrimaryOf(int slot) {
    return to(known(topology.getWriteEntry(slot), slot).getClient());
  }

  /** Follows a redirect. Its target may be a replica that Redisson has yet to see promoted. */
  CompletableFuture<Link> to(RedisURI address) {
    return topology
        .getServiceManager()
        .resolveIP(address)
        .thenApply(
            resolved -> {
              MasterSlaveEntry group = known(topology.getEntry(resolved), address);
              ClientConnectionsEntry server = group.getEntry(resolved);
              return to(server == null ? group.getClient() : server.getClient());
            });
  }

  private static MasterSlaveEntry known(@Nullable MasterSlaveEntry entry, Object wanted) {
    if (entry == null) {
      throw new RedisNodeNotFoundException("no server is known for " + wanted);
    }
    return entry;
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
      link = new Link(server);
      open.put(server, link);
    }
    link.broken.whenComplete(
        (never, reason) -> {
          open.remove(server, link);
          onBreak.accept(link, reason);
        });
    return link;
  }

  void close() {
    synchronized (this) {
      closed = true;
    }
    open.values().forEach(Link::close);
  }
}
