package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import io.tieredcache.StoreException;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.redis.Connection.Route;
import io.tieredcache.internal.redis.Request.Reply;
import io.tieredcache.internal.runtime.Tokens;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** One shard's names, lanes, sessions and view of its server's clock. */
final class Shard {
  private static final int MAX_CACHES = 10_000;

  final int index;
  final int slot;
  final byte[] stateKey;
  final long writer;
  final Store.Observer observer;

  /** Large operations have a lane of their own, so that small ones do not queue behind them. */
  final Batcher quickLane = new Batcher(this, false);

  final Batcher bulkLane = new Batcher(this, true);

  /** Whether a server has been found to allow all that the scripts need. */
  volatile boolean isProbed;

  private final Connection connection;
  private final Map<Link, Session> sessions = new ConcurrentHashMap<>();
  private final KeyLayout layout;
  private final Map<String, CacheFacts> caches = new ConcurrentHashMap<>();

  /** Added to this node's clock, gives a time that the server's clock has already passed. */
  private volatile long clockOffsetNanos;

  private final RoundTrips roundTrips = new RoundTrips();

  Shard(int index, KeyLayout layout, Connection connection, long writer, Store.Observer observer) {
    this.index = index;
    this.layout = layout;
    this.connection = connection;
    this.writer = writer;
    this.observer = observer;
    this.stateKey = layout.stateKey(index).getBytes(UTF_8);
    this.slot = layout.slotOf(index);
  }

  Session sessionOn(Link link) {
    Session session = sessions.get(link);
    if (session == null) {
      session = sessions.computeIfAbsent(link, unused -> new Session(link, this));
      link.broken.whenComplete((never, reason) -> sessions.remove(link));
    }
    return session;
  }

  /** When an address leads a new socket to another server, the older sockets must follow. */
  void closeSocketsLeftBehind(Session newest, Session.Binding found) {
    for (Session session : sessions.values()) {
      if (session.isLeftBehindBy(newest, found)) {
        session.link.close();
      }
    }
  }

  /** Returns an unused name in the shard's slot. */
  byte[] temporaryKey() {
    return Bytes.concat(stateKey, ("+" + Tokens.next()).getBytes(UTF_8));
  }

  /** Stores uploads on a socket of their own, however long that takes while Redis answers. */
  CompletableFuture<Reply> upload(List<Request.Upload> uploads) {
    Request request = new Request(Script.CONFIRM, stateKey);
    request.uploads.addAll(uploads);
    uploads.forEach(upload -> request.keys.add(upload.name()));
    return send(request, Route.UPLOAD);
  }

  /** Runs upkeep, which is no part of the statistics. */
  CompletableFuture<Reply> sendUncounted(Request request) {
    return connection.send(request, this, Route.QUICK);
  }

  /** Runs a script whose reply starts with the server's time, unless it is empty. */
  CompletableFuture<Reply> send(Request request, Route route) {
    long sentAt = connection.nanos();
    return connection
        .sendCounted(request, this, route)
        .thenApply(
            reply -> {
              long now = connection.nanos();
              byte[] head = reply.parts().get(0);
              if (head.length > 0) {
                clockOffsetNanos = Uint48.read(head, 0) * 1_000_000 - now;
              }
              roundTrips.add(now - sentAt);
              return reply;
            });
  }

  /** Returns the quickest recent round trip, which tells how far Redis is. */
  long quickestNanos() {
    return roundTrips.quickest();
  }

  /** The next server may be further away. */
  void failed(StoreException failure) {
    roundTrips.forget();

    observer.failed(index, failure);
  }

  /** Returns a time that the server's clock has passed, by about a round trip. */
  long serverTime() {
    return (connection.nanos() + clockOffsetNanos) / 1_000_000;
  }

  /** A batch that reaches Redis after its callers may have given up must not store values. */
  long timeoutMillis() {
    return connection.timeoutMillis();
  }

  /** Estimates what an operation adds to a request or its reply. */
  int bytesOf(Command command) {
    if (command instanceof Command.Get || command instanceof Command.GetOrLease) {
      return factsOf(command.cache()).recordBytes();
    }
    return command instanceof Command.Put put ? put.body().length : 0;
  }

  CacheFacts factsOf(String cache) {
    CacheFacts facts = caches.get(cache);
    if (facts != null) {
      return facts;
    }
    if (caches.size() > MAX_CACHES) {
      caches.clear(); // Outside producers can name any cache.
    }
    return caches.computeIfAbsent(
        cache, name -> new CacheFacts(name, layout.cacheKey(index, name)));
  }
}
