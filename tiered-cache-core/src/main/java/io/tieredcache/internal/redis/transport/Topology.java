package io.tieredcache.internal.redis.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.StoreException;
import io.tieredcache.internal.format.KeyLayout;
import io.tieredcache.internal.format.ShardHead;
import io.tieredcache.internal.l2.RefusedException;
import io.tieredcache.internal.redis.transport.WireCommand.Verb;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.redisson.api.NodeType;
import org.redisson.client.RedisClient;
import org.redisson.client.RedisNodeNotFoundException;
import org.redisson.client.RedisRedirectException;
import org.redisson.config.Config;
import org.redisson.connection.CRC16;
import org.redisson.connection.ClientConnectionsEntry;
import org.redisson.connection.ConnectionManager;
import org.redisson.connection.MasterSlaveEntry;
import org.redisson.misc.RedisURI;

/** Finds a namespace's servers through Redisson, and whether a single address is a cluster's. */
public final class Topology implements AutoCloseable {
  /** Redisson keeps some memory of each failed start, which only a new client frees. */
  private static final int FAILURES_PER_CLIENT = 50;

  private static final Pattern CLUSTER_ERROR = Pattern.compile("CROSSSLOT|CLUSTERDOWN");

  private final String namespace;
  private final boolean namedByOneAddress;
  private volatile RedisClients.Client client;
  private volatile KeyLayout layout;
  private boolean closed;
  private int failures;

  public Topology(String namespace, RedisClients.Client client) {
    this.namespace = namespace;
    this.client = client;
    namedByOneAddress = config().isSingleConfig();
    layout = config().isClusterConfig() ? clusterLayout() : KeyLayout.withOneShard(namespace);
  }

  /** Returns the slot in which a cluster keeps the keys with a hash tag. */
  public static int slotOf(String tag) {
    return CRC16.crc16(tag.getBytes(UTF_8)) % KeyLayout.SLOTS;
  }

  private KeyLayout clusterLayout() {
    return KeyLayout.forCluster(namespace, Topology::slotOf);
  }

  /** Returns the number of the database that the client selects. */
  public int database() {
    return servers().getServiceManager().getConfig().getDatabase();
  }

  /** Is final once {@link #connect} has succeeded. */
  public KeyLayout layout() {
    return layout;
  }

  /** Blocks until Redisson knows the servers, or throws. One thread calls it at a time. */
  public void connect() {
    if (config().isSingleConfig() && addressIsOfCluster()) {
      replaceClient(RedisClients.forClusterOf(config()));
    }
    try {
      RedissonVersions.startIfItWouldDeadlock(servers());
      primaryOf(slotOf(layout.tagOf(0)));
    } catch (RuntimeException e) {
      if (client.owned() && ++failures % FAILURES_PER_CLIENT == 0) {
        replaceClient(RedisClients.forConfig(config()));
      }
      throw e;
    }
    if (namedByOneAddress && config().isClusterConfig() && layout.shards() == 1 && !holdsShard()) {
      layout = clusterLayout();
    }
  }

  /** It uses a socket of its own, so that Redisson starts only once a server answers. */
  private boolean addressIsOfCluster() {
    String address = servers().getServiceManager().getConfig().getMasterAddress();
    RedisClient server = servers().createClient(NodeType.MASTER, new RedisURI(address), null);
    // In Redisson 3 these listeners would start the client on its own worker, which can deadlock.
    server.getConfig().setConnectedListener(unused -> {}).setDisconnectedListener(unused -> {});
    try {
      // Only a cluster minds keys of two slots, and every user of ours may read these.
      KeyLayout shards = clusterLayout();
      Throwable error = ask(server, Verb.MGET.with(shards.stateKey(0), shards.stateKey(1))).error();
      if (error == null || RedisErrors.isRefusal(error)) {
        return false;
      }
      if (!(error instanceof RedisRedirectException)
          && !CLUSTER_ERROR.matcher(RedisErrors.textOf(error)).find()) {
        throw RedisErrors.describe(error);
      }
      error = ask(server, Verb.CLUSTER.with("NODES")).error();
      if (error != null && !RedisErrors.isRefusal(error)) {
        throw RedisErrors.describe(error);
      }
      return error == null;
    } finally {
      server.shutdownAsync();
    }
  }

  /**
   * Version 0.1 took a cluster's address for a single server, which worked if that node had the
   * slot. Such a namespace keeps its one shard, so that nodes of both versions share it.
   */
  private boolean holdsShard() {
    WireCommand head =
        ask(
            primaryOf(slotOf(layout.tagOf(0))),
            Verb.HGET.with(layout.stateKey(0), ShardHead.FIELD));
    Throwable error = head.error();
    if (error != null && !RedisErrors.isRefusal(error)) {
      throw RedisErrors.describe(error);
    }
    return head.result() != null;
  }

  @CanIgnoreReturnValue
  private static WireCommand ask(RedisClient server, WireCommand command) {
    RedisSocket socket = new RedisSocket(server, server.connectAsync().toCompletableFuture());
    try {
      CompletableFuture.anyOf(socket.send(List.of(command)), socket.broken)
          .get(RedisSocket.HANDSHAKE_MILLIS, MILLISECONDS);
      return command;
    } catch (ExecutionException e) {
      throw RedisErrors.describe(e);
    } catch (TimeoutException e) {
      throw RedisSocket.noAnswer(RedisSocket.HANDSHAKE_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new StoreException("the manager is closed", e);
    } finally {
      socket.close();
    }
  }

  /** Returns a slot's primary, whatever the client's read mode. */
  @CanIgnoreReturnValue
  RedisClient primaryOf(int slot) {
    return known(servers().getWriteEntry(slot), slot).getClient();
  }

  /** Finds the target of a redirect. It may be a replica that Redisson has yet to see promoted. */
  CompletableFuture<RedisClient> serverAt(RedisURI address) {
    if (!config().isClusterConfig()) {
      return CompletableFuture.failedFuture(
          new RefusedException(
              "the server is a node of a cluster, whose other nodes cannot be found; allow CLUSTER"
                  + " NODES"));
    }
    ConnectionManager servers = servers();
    return servers
        .getServiceManager()
        .resolveIP(address)
        .thenApply(
            resolved -> {
              MasterSlaveEntry group = known(servers.getEntry(resolved), address);
              ClientConnectionsEntry server = group.getEntry(resolved);
              return server == null ? group.getClient() : server.getClient();
            });
  }

  private static MasterSlaveEntry known(@Nullable MasterSlaveEntry entry, Object wanted) {
    if (entry == null) {
      throw new RedisNodeNotFoundException("no server is known for " + wanted);
    }
    return entry;
  }

  private Config config() {
    return client.redisson().getConfig();
  }

  private ConnectionManager servers() {
    return client.redisson().getCommandExecutor().getConnectionManager();
  }

  private void replaceClient(RedisClients.Client successor) {
    RedisClients.Client unused = successor;
    synchronized (this) {
      if (!closed) {
        unused = client;
        client = successor;
      }
    }
    unused.close();
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    client.close();
  }
}
