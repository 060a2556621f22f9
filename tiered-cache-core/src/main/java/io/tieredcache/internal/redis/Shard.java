package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import io.tieredcache.internal.format.KeyLayout;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.redis.Connection.Route;
import io.tieredcache.internal.redis.Request.Response;
import io.tieredcache.internal.redis.transport.RedisSocket;
import io.tieredcache.internal.redis.transport.Topology;
import io.tieredcache.internal.runtime.Tokens;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** The way to one shard: its names, its sessions, and the requests that go there. */
final class Shard {
  private static final int MAX_CACHES = 10_000;

  final int index;
  final int slot;
  final byte[] stateKey;
  final long writer;
  final ServerClock serverClock;
  final LogDecoder log;
  final TokenQuery tokenQuery;
  final Subscription.Channel channel;

  /** Whether the last reply showed locks, which only the script can look into. */
  volatile boolean hasLocks;

  /** Whether a server has been found to allow all that the scripts need. */
  volatile boolean isProbed;

  private final Connection connection;
  private final Map<RedisSocket, Session> sessions = new ConcurrentHashMap<>();
  private final KeyLayout layout;
  private final Map<String, CacheState> caches = new ConcurrentHashMap<>();

  private final Store.Observer observer;

  Shard(int index, KeyLayout layout, Connection connection, long writer, Store.Observer observer) {
    this.index = index;
    this.layout = layout;
    this.connection = connection;
    this.writer = writer;
    this.observer = observer;
    this.stateKey = layout.stateKey(index).getBytes(UTF_8);
    this.slot = Topology.slotOf(layout.tagOf(index));
    this.serverClock = new ServerClock(connection.clock);
    this.tokenQuery = new TokenQuery(connection.clock);
    this.log = new LogDecoder(index, layout.stateKey(index), writer, observer);
    this.channel =
        new Subscription.Channel(layout.channel(index, connection.database()), layout.shards() > 1);
  }

  Session sessionOn(RedisSocket socket, boolean subscribes) {
    Session session = sessions.get(socket);
    if (session == null) {
      Subscription subscription =
          subscribes && observer.hearsMessages()
              ? new Subscription(socket, channel, log::onMessage)
              : null;
      session =
          sessions.computeIfAbsent(
              socket, unused -> new Session(socket, this, subscription, observer));
      socket.broken.whenComplete((never, reason) -> sessions.remove(socket));
    }
    return session;
  }

  /** When an address leads a new socket to another server, the older sockets must follow. */
  void closeSocketsLeftBehind(Session newest, Session.Binding found) {
    for (Session session : sessions.values()) {
      if (session.isLeftBehindBy(newest, found)) {
        session.socket.close();
      }
    }
  }

  /** Returns an unused name in the shard's slot. */
  byte[] temporaryKey() {
    return Bytes.concat(stateKey, ("+" + Tokens.next()).getBytes(UTF_8));
  }

  /** Stores uploads on a socket of their own, however long that takes while Redis answers. */
  CompletableFuture<Response> upload(List<Request.Upload> uploads) {
    Request request = new Request(Script.CONFIRM, stateKey);
    request.uploads.addAll(uploads);
    uploads.forEach(upload -> request.keys.add(upload.name()));
    return send(request, Route.UPLOAD);
  }

  /** Runs upkeep, which is no part of the statistics. */
  CompletableFuture<Response> sendUncounted(Request request) {
    return connection.send(request, this, Route.MAIN);
  }

  /** Sends a request that needs nothing from a script. */
  CompletableFuture<Response> sendPlain(Request request, Route route) {
    return connection.sendCounted(request, this, route);
  }

  /** Runs a script whose reply starts with the server's time. */
  CompletableFuture<Response> send(Request request, Route route) {
    long sentAt = connection.clock.nanos();
    return connection
        .sendCounted(request, this, route)
        .thenApply(
            reply -> {
              serverClock.sample(sentAt, Uint48.read(reply.parts().get(0), 0));
              return reply;
            });
  }

  /** A batch that reaches Redis after its callers may have given up must not store values. */
  long timeoutMillis() {
    return connection.timeoutMillis();
  }

  /** Estimates what a command adds to a request or its reply. */
  int bytesOf(Command command) {
    if (command instanceof Command.Get || command instanceof Command.GetOrLease) {
      return stateOf(command.cache()).recordBytes();
    }
    return command instanceof Command.Put put ? put.body().length : 0;
  }

  CacheState stateOf(String cache) {
    CacheState known = caches.get(cache);
    if (known != null) {
      return known;
    }
    if (caches.size() > MAX_CACHES) {
      caches.clear(); // Outside producers can name any cache.
    }
    return caches.computeIfAbsent(
        cache, name -> new CacheState(name, layout.cacheKey(index, name)));
  }
}
