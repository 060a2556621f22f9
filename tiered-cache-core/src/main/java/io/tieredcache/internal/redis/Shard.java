package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.internal.store.LoggedStore;
import io.tieredcache.internal.store.Uint48;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One shard's names, lanes and view of its server's clock. */
final class Shard {
  private static final int MAX_CACHE_NAMES = 10_000;
  private static final long DISTANT_NANOS = 200_000;

  final int index;
  final byte[] stateKey;
  final LoggedStore.Observer observer;

  /** Large operations have a lane of their own, so that small ones do not queue behind them. */
  final Lane quickLane = new Lane(this);

  final Lane bulkLane = new Lane(this);

  private final Connection connection;
  private final KeyLayout layout;
  private final long writer;
  private final Map<String, CacheNames> cacheNames = new ConcurrentHashMap<>();

  /** Added to this node's clock, gives a time that the server's clock has already passed. */
  private volatile long clockOffset;

  /** Holds until some round trip has been quick. */
  private volatile boolean distant = true;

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
  }

  /** Runs a script whose reply starts with the server's time. */
  CompletableFuture<List<byte[]>> run(Script script, List<Object> keys, Object... args) {
    long sentAt = connection.nanos();
    return connection
        .run(script, layout.stateKey(index), keys, args)
        .thenApply(
            reply -> {
              clockOffset = Uint48.read(reply.get(0), 0) - connection.now();
              if (distant && connection.nanos() - sentAt < DISTANT_NANOS) {
                distant = false;
              }
              return reply;
            });
  }

  boolean isDistant() {
    return distant;
  }

  /** A batch that reaches Redis after its callers may have given up must not store values. */
  Batch.Envelope envelope() {
    long notAfter = connection.now() + clockOffset + connection.timeoutMillis();
    return new Batch.Envelope(writer, observer.trustedTerm(index), notAfter, Batch.Purpose.CALLS);
  }

  CacheNames namesOf(String cache) {
    CacheNames names = cacheNames.get(cache);
    if (names != null) {
      return names;
    }
    if (cacheNames.size() > MAX_CACHE_NAMES) {
      cacheNames.clear(); // Outside producers can name any cache.
    }
    return cacheNames.computeIfAbsent(cache, name -> new CacheNames(layout.cacheKey(index, name)));
  }

  static final class CacheNames {
    final byte[] key;
    final byte[] generationField;

    CacheNames(String cacheKey) {
      key = cacheKey.getBytes(UTF_8);
      generationField = ("g" + cacheKey).getBytes(UTF_8);
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof CacheNames names && Arrays.equals(key, names.key);
    }

    @Override
    public int hashCode() {
      return Arrays.hashCode(key);
    }
  }
}
