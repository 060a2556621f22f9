package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.StoreException;
import io.tieredcache.internal.redis.Request.Reply;
import io.tieredcache.internal.store.LoggedStore;
import io.tieredcache.internal.store.Op;
import io.tieredcache.internal.store.Uint48;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** One shard's names, lanes and view of its server's clock. */
final class Shard {
  private static final int MAX_CACHES = 10_000;

  final int index;
  final int slot;
  final byte[] stateKey;
  final long writer;
  final LoggedStore.Observer observer;

  /** Large operations have a lane of their own, so that small ones do not queue behind them. */
  final Lane quickLane = new Lane(this, false);

  final Lane bulkLane = new Lane(this, true);

  private final Connection connection;
  private final KeyLayout layout;
  private final Map<String, CacheFacts> caches = new ConcurrentHashMap<>();

  /** Added to this node's clock, gives a time that the server's clock has already passed. */
  private volatile long clockOffsetNanos;

  private final RoundTrips roundTrips = new RoundTrips();

  Shard(
      int index,
      KeyLayout layout,
      Connection connection,
      long writer,
      LoggedStore.Observer observer) {
    this.index = index;
    this.layout = layout;
    this.connection = connection;
    this.writer = writer;
    this.observer = observer;
    this.stateKey = layout.stateKey(index).getBytes(UTF_8);
    this.slot = connection.slotOf(layout.stateKey(index));
  }

  /** Runs a script whose reply starts with the server's time, unless it is empty. */
  CompletableFuture<Reply> send(Request request, boolean bulky) {
    long sentAt = connection.nanos();
    return connection
        .send(request, slot, bulky)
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
  int bytesOf(Op op) {
    return op.type == Op.Type.READ ? factsOf(op.cache).recordBytes() : op.body.length;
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
