package io.tieredcache.internal.redis;

import io.tieredcache.StoreException;
import io.tieredcache.internal.redis.Request.Response;
import io.tieredcache.internal.redis.transport.RedisErrors;
import io.tieredcache.internal.redis.transport.RedisSocket;
import io.tieredcache.internal.redis.transport.SocketPool;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Futures;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A request to a shard's primary, from its first attempt to its reply. A script is sent again only
 * when Redis said that it did not run, and all attempts share one deadline.
 */
final class Exchange {
  private static final long MIGRATION_RETRY_MILLIS = 10;

  /** One MOVED, and then an ASK from the new owner. */
  private static final int MAX_REDIRECTS = 2;

  private static final int MAX_REJECTED_BINDINGS = 8;

  final CompletableFuture<Response> reply = new CompletableFuture<>();
  final Shard shard;
  final SocketPool pool;

  /** Where an attempt awaits its answer. */
  volatile @Nullable RedisSocket socket;

  private final Request request;
  private final Clock clock;

  /** Whether these sockets are the ones that hear the shard's messages. */
  private final boolean subscribes;

  /** The connection's exchanges, which this one leaves when it ends. */
  private final Set<Exchange> pending;

  private volatile boolean scriptIsOnItsWay;
  private boolean withSource;
  private int redirects;
  private int rejectedBindings;
  private long waitedMillis;
  private long streamedMillis;

  Exchange(
      Request request,
      Shard shard,
      SocketPool pool,
      boolean subscribes,
      Clock clock,
      Set<Exchange> pending) {
    this.request = request;
    this.shard = shard;
    this.pool = pool;
    this.subscribes = subscribes;
    this.clock = clock;
    this.pending = pending;
  }

  void sendToPrimary() {
    redirects = 0;
    try {
      sendOn(pool.toPrimaryOf(shard.slot), false);
    } catch (RuntimeException | Error e) {
      fail(RedisErrors.describe(e));
    }
  }

  private void sendOn(RedisSocket chosen, boolean asking) {
    if (reply.isDone()) {
      return;
    }
    socket = chosen;
    if (chosen.broken.isDone()) { // It broke before this exchange could be found on it.
      chosen.broken.whenComplete((never, reason) -> fail(RedisErrors.describe(reason)));
      return;
    }
    Session session = shard.sessionOn(chosen, subscribes);
    Session.Binding binding = session.binding();
    if (binding == null) {
      open(session, asking);
      return;
    }
    if (request.checksPrimary) {
      session.renewSubscriptionIfLost();
    }
    Request.Attempt attempt = request.new Attempt(binding, withSource, asking);
    scriptIsOnItsWay = true;
    chosen
        .send(attempt.commands)
        .thenRun(
            () -> {
              socket = null;
              scriptIsOnItsWay = false;
              answered(attempt, session, binding, asking);
            });
  }

  private void open(Session session, boolean asking) {
    session
        .open(asking)
        .whenComplete(
            (opened, failure) -> {
              if (failure == null) {
                sendOn(session.socket, asking);
              } else {
                socket = null;
                refused(Futures.unwrap(failure), session.socket, asking);
              }
            });
  }

  private void answered(
      Request.Attempt attempt, Session session, Session.Binding binding, boolean asking) {
    Throwable error = attempt.error();
    if (error != null) {
      refused(error, session.socket, asking);
      return;
    }
    Response result = attempt.response();
    if (result == null
        || (attempt.replication != null
            && !Session.confirms(ServerInfo.of(attempt.replication), binding))) {
      session.reject(binding);
      if (rejectedBindings++ < MAX_REJECTED_BINDINGS) {
        sendOn(session.socket, asking);
      } else {
        fail(new StoreException("several servers take turns at the shard", null));
      }
      return;
    }
    // Once a script has written, its reply counts even if the MGET was not served.
    Throwable getError = attempt.get == null ? null : attempt.get.error();
    if (getError == null || (RedisErrors.isMoving(getError) && !request.onlyGets())) {
      pending.remove(this);
      reply.complete(result);
    } else {
      retryOrFail(getError);
    }
  }

  private void refused(Throwable error, RedisSocket used, boolean asking) {
    if (RedisErrors.textOf(error).startsWith("NOSCRIPT") && !withSource) {
      withSource = true;
      sendOn(used, asking);
    } else if (RedisErrors.isRedirect(error) && redirects++ < MAX_REDIRECTS) {
      follow(error);
    } else {
      if (RedisErrors.refusesWrites(error)) {
        used.abandon(error);
      }
      retryOrFail(error);
    }
  }

  private void retryOrFail(Throwable error) {
    if (RedisErrors.isMoving(error) && !reply.isDone()) {
      clock.after(MIGRATION_RETRY_MILLIS, this::sendToPrimary);
    } else {
      fail(RedisErrors.describe(error));
    }
  }

  private void follow(Throwable redirect) {
    pool.follow(redirect)
        .thenAccept(target -> sendOn(target, RedisErrors.isAsk(redirect)))
        .exceptionally(
            failure -> {
              fail(RedisErrors.describe(failure));
              return null;
            });
  }

  /** Counts a tick. While a large reply keeps arriving, Redis is not late. */
  boolean tickIsOverdue() {
    RedisSocket used = socket;
    if (used != null && used.isStreaming() && streamedMillis < Connection.TRANSFER_MILLIS) {
      streamedMillis += Clock.TICK_MILLIS;
      return false;
    }
    boolean overdue = waitedMillis >= pool.patienceMillis;
    waitedMillis += Clock.TICK_MILLIS;
    return overdue;
  }

  boolean mayStillOverwrite() {
    return request.overwrites && scriptIsOnItsWay;
  }

  void fail(StoreException failure) {
    if (pending.remove(this)) {
      reply.completeExceptionally(failure);
    }
  }
}
