package io.tieredcache.internal.redis;

import io.tieredcache.StoreException;
import io.tieredcache.internal.format.KeyLayout;
import io.tieredcache.internal.redis.Request.Response;
import io.tieredcache.internal.redis.transport.PlainClient;
import io.tieredcache.internal.redis.transport.RedisErrors;
import io.tieredcache.internal.redis.transport.RedisSocket;
import io.tieredcache.internal.redis.transport.SocketPool;
import io.tieredcache.internal.redis.transport.Topology;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Threads;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A node's sockets to Redis, and the requests that are under way on them.
 *
 * <p>Deadlines are counted in ticks rather than read from a clock. That needs no timer per request,
 * and a pause of this JVM is not mistaken for an outage of Redis.
 */
final class Connection implements AutoCloseable {
  /** What a large upload or reply may take beyond the timeout. An upload is kept for a minute. */
  static final long TRANSFER_MILLIS = 30_000;

  private static final long RECONNECT_MILLIS = 250;

  /** Each has its own socket to a server, so that large requests hold up no small ones. */
  enum Route {
    MAIN,
    BULK,
    /**
     * A sender cannot see how far an upload has got, so these wait while other requests succeed.
     */
    UPLOAD
  }

  final Clock clock;

  private final Topology topology;
  private final Threads threads;
  private final long timeoutMillis;
  private final Map<Route, SocketPool> routes = new EnumMap<>(Route.class);
  private final Set<Exchange> pending = ConcurrentHashMap.newKeySet();
  private final LongAdder requests = new LongAdder();
  private final LongAdder failures = new LongAdder();

  /** Why nothing can be sent: not connected yet, or closed. */
  private volatile @Nullable StoreException unusable = new StoreException("still connecting", null);

  private volatile boolean closed;

  Connection(Topology topology, Threads threads, long timeoutMillis) {
    this.topology = topology;
    this.threads = threads;
    this.clock = new Clock(threads);
    this.timeoutMillis = timeoutMillis;
    for (Route route : Route.values()) {
      long patience = timeoutMillis + (route == Route.UPLOAD ? TRANSFER_MILLIS : 0);
      routes.put(route, new SocketPool(topology, patience, threads::runBlocking, this::failAllOn));
    }
  }

  /**
   * Connects in the background, since until Redisson knows its servers, asking it blocks. It goes
   * on trying until it is closed; the future tells how the first attempt went.
   *
   * @param onLayout learns the names of the shards before anything can be sent
   */
  CompletableFuture<Void> open(Consumer<KeyLayout> onLayout) {
    CompletableFuture<Void> firstAttempt = new CompletableFuture<>();
    clock.everyTick(this::tick);
    threads.runBlocking(() -> connect(onLayout, firstAttempt));
    return firstAttempt;
  }

  private void connect(Consumer<KeyLayout> onLayout, CompletableFuture<Void> attempt) {
    if (closed) {
      return;
    }
    try {
      topology.connect();
      poolOf(Route.MAIN).toPrimaryOf(Topology.slotOf(topology.layout().tagOf(0))).awaitConnected();
      onLayout.accept(topology.layout());
      unusable = null;
      attempt.complete(null);
    } catch (RuntimeException | Error e) {
      StoreException failure = RedisErrors.describe(e);
      unusable = failure;
      attempt.completeExceptionally(failure);
      clock.after(RECONNECT_MILLIS, () -> threads.runBlocking(() -> connect(onLayout, attempt)));
    }
  }

  /** Sends a request. The future fails with {@link StoreException}. */
  CompletableFuture<Response> send(Request request, Shard shard, Route route) {
    Exchange exchange =
        new Exchange(request, shard, poolOf(route), route == Route.MAIN, clock, pending);
    pending.add(exchange);
    StoreException reason = closed ? closedException() : unusable;
    if (reason != null) {
      exchange.fail(reason);
    } else {
      exchange.sendToPrimary();
    }
    return exchange.reply;
  }

  /** Sends a request that the statistics count. */
  CompletableFuture<Response> sendCounted(Request request, Shard shard, Route route) {
    requests.increment();
    return send(request, shard, route)
        .whenComplete(
            (reply, failure) -> {
              if (failure != null) {
                failures.increment();
              }
            });
  }

  /** Throws {@link StoreException} until Redisson knows the servers. */
  PlainClient openPlainClient() {
    StoreException reason = closed ? closedException() : unusable;
    if (reason != null) {
      throw reason;
    }
    return new PlainClient(topology, timeoutMillis, threads::runBlocking);
  }

  private SocketPool poolOf(Route route) {
    return Objects.requireNonNull(routes.get(route));
  }

  private void tick() {
    routes.values().forEach(SocketPool::tick);
    for (Exchange exchange : pending) {
      if (exchange.tickIsOverdue()) {
        StoreException late = RedisSocket.noAnswer(exchange.pool.patienceMillis);
        exchange.fail(late);
        abortUploads(exchange.shard, late);
      }
    }
  }

  private void abortUploads(Shard shard, StoreException reason) {
    for (Exchange exchange : pending) {
      RedisSocket socket = exchange.socket;
      if (exchange.shard == shard && exchange.pool == poolOf(Route.UPLOAD) && socket != null) {
        socket.broken.completeExceptionally(reason);
      }
    }
  }

  private void failAllOn(RedisSocket socket, Throwable reason) {
    for (Exchange exchange : pending) {
      // A put may still be on its way, and must not land after its caller's next change.
      if (exchange.socket == socket && !exchange.mayStillOverwrite()) {
        StoreException failure = RedisErrors.describe(reason);
        exchange.fail(failure);
        abortUploads(exchange.shard, failure);
      }
    }
  }

  private static StoreException closedException() {
    return new StoreException("the manager is closed", null);
  }

  int database() {
    return topology.database();
  }

  long timeoutMillis() {
    return timeoutMillis;
  }

  long requests() {
    return requests.sum();
  }

  long failures() {
    return failures.sum();
  }

  @Override
  public void close() {
    closed = true;
    clock.stop();
    pending.forEach(exchange -> exchange.fail(closedException()));
    routes.values().forEach(SocketPool::close);
    topology.close();
  }
}
