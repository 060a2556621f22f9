package io.tieredcache.internal.redis;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import io.tieredcache.StoreException;
import io.tieredcache.internal.redis.Request.Reply;
import io.tieredcache.internal.util.Clock;
import io.tieredcache.internal.util.Threads;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.redisson.client.RedisAskException;
import org.redisson.client.RedisNoScriptException;
import org.redisson.client.RedisRedirectException;
import org.redisson.client.RedisTryAgainException;
import org.redisson.connection.ConnectionManager;
import org.redisson.misc.RedisURI;

/**
 * Runs requests on a slot's primary, under a deadline. A script is sent again only when Redis said
 * that it did not run.
 *
 * <p>Deadlines are counted in ticks rather than read from a clock. That needs no timer per request,
 * and a pause of this JVM is not mistaken for an outage of Redis.
 */
final class Connection implements AutoCloseable {
  private static final long RECONNECT_MILLIS = 250;
  private static final long MIGRATION_RETRY_MILLIS = 10;

  /** One MOVED, and then an ASK from the new owner. */
  private static final int MAX_REDIRECTS = 2;

  private static final Pattern QUOTATION =
      Pattern.compile("(?i)([.,]| for)? ((channel|connection|command|params)[:=]|with args)");

  private final RedisClients.Client client;
  private final ConnectionManager topology;
  private final Threads threads;
  private final Clock clock;
  private final long timeoutMillis;
  private final Links quickLinks;
  private final Links bulkLinks;
  private final Set<Exchange> pending = ConcurrentHashMap.newKeySet();
  private final LongAdder requests = new LongAdder();
  private final LongAdder failures = new LongAdder();

  /** Why nothing can be sent: not connected yet, or closed. */
  private volatile @Nullable StoreException unusable = new StoreException("still connecting", null);

  private volatile boolean closed;

  Connection(RedisClients.Client client, Threads threads, long timeoutMillis) {
    this.client = client;
    this.topology = client.redisson().getCommandExecutor().getConnectionManager();
    this.threads = threads;
    this.clock = new Clock(threads);
    this.timeoutMillis = timeoutMillis;
    this.quickLinks = new Links(topology, this::failAllOn);
    this.bulkLinks = new Links(topology, this::failAllOn);
  }

  int slotOf(String key) {
    return topology.calcSlot(key);
  }

  /** Connects in the background, since until Redisson knows its servers, asking it blocks. */
  CompletableFuture<Void> open(int slot) {
    CompletableFuture<Void> firstAttempt = new CompletableFuture<>();
    clock.everyTick(this::failOverdue);
    threads.runBlocking(() -> connect(slot, firstAttempt));
    return firstAttempt;
  }

  private void connect(int slot, CompletableFuture<Void> attempt) {
    if (closed) {
      return;
    }
    try {
      quickLinks.toPrimaryOf(slot).awaitConnected();
      unusable = null;
      attempt.complete(null);
    } catch (RuntimeException e) {
      StoreException failure = describe(e);
      unusable = failure;
      attempt.completeExceptionally(failure);
      clock.after(RECONNECT_MILLIS, () -> threads.runBlocking(() -> connect(slot, attempt)));
    }
  }

  /**
   * Sends a request. The future fails with {@link StoreException}.
   *
   * @param bulky whether to use a socket on which it holds up no small request
   */
  CompletableFuture<Reply> send(Request request, int slot, boolean bulky) {
    Exchange exchange = new Exchange(request, slot, bulky ? bulkLinks : quickLinks);
    pending.add(exchange);
    StoreException reason = closed ? closedException() : unusable;
    if (reason != null) {
      exchange.fail(reason);
    } else {
      requests.increment();
      exchange.sendToPrimary();
    }
    return exchange.reply;
  }

  private void failOverdue() {
    for (Exchange exchange : pending) {
      if (exchange.ticks++ * Clock.TICK_MILLIS >= timeoutMillis) {
        exchange.giveUp();
      }
    }
  }

  private void failAllOn(Link link, Throwable reason) {
    for (Exchange exchange : pending) {
      // A put may still be on its way, and must not land after its caller's next change.
      if (exchange.link == link && !(exchange.request.overwrites && link.hasConnected())) {
        exchange.fail(describe(reason));
      }
    }
  }

  /** Redisson's messages quote the command's arguments, which are users' values. */
  private static StoreException describe(Throwable failure) {
    Throwable root = Throwables.getRootCause(failure);
    if (root instanceof StoreException known) {
      return known;
    }
    String message =
        root.getMessage() == null ? "" : ": " + QUOTATION.split(root.getMessage(), 2)[0];
    return new StoreException(root.getClass().getSimpleName() + message, null);
  }

  private static StoreException closedException() {
    return new StoreException("the manager is closed", null);
  }

  long nanos() {
    return clock.nanos();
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
    quickLinks.close();
    bulkLinks.close();
    client.close();
  }

  /** A request, from its first attempt to its reply. */
  private final class Exchange {
    final CompletableFuture<Reply> reply = new CompletableFuture<>();
    final Request request;
    final int slot;
    final Links links;

    /** Where an attempt awaits its answer. */
    volatile @Nullable Link link;

    boolean withSource;
    int redirects;
    int ticks;

    Exchange(Request request, int slot, Links links) {
      this.request = request;
      this.slot = slot;
      this.links = links;
    }

    void sendToPrimary() {
      redirects = 0;
      try {
        sendOn(links.toPrimaryOf(slot), false);
      } catch (RuntimeException e) {
        fail(describe(e));
      }
    }

    void sendOn(Link chosen, boolean asking) {
      link = chosen;
      if (chosen.broken.isDone()) { // It broke before this exchange could be found on it.
        chosen.broken.whenComplete((never, reason) -> fail(describe(reason)));
        return;
      }
      Request.Attempt attempt = request.new Attempt(withSource, asking);
      chosen
          .send(attempt.commands, reply)
          .whenComplete(
              (answered, firstError) -> {
                link = null;
                if (attempt.run.isSuccess()) {
                  ran(attempt);
                } else {
                  refused(requireNonNullElse(attempt.run.cause(), firstError), chosen, asking);
                }
              });
    }

    /** Once a script has written, its reply counts even if the peeks were not served. */
    void ran(Request.Attempt attempt) {
      Throwable peekError = attempt.peek == null ? null : attempt.peek.cause();
      if (peekError == null || (isMoving(peekError) && !request.onlyPeeks())) {
        pending.remove(this);
        reply.complete(attempt.reply());
      } else {
        retryOrFail(peekError);
      }
    }

    void refused(Throwable error, Link used, boolean asking) {
      if (error instanceof RedisNoScriptException && !withSource) {
        withSource = true;
        sendOn(used, asking);
      } else if (error instanceof RedisRedirectException redirect && redirects++ < MAX_REDIRECTS) {
        follow(redirect.getUrl(), error instanceof RedisAskException);
      } else {
        retryOrFail(error);
      }
    }

    void retryOrFail(Throwable error) {
      if (isMoving(error) && !reply.isDone()) {
        clock.after(MIGRATION_RETRY_MILLIS, this::sendToPrimary);
      } else {
        fail(describe(error));
      }
    }

    void follow(RedisURI address, boolean asking) {
      links
          .to(address)
          .thenAccept(target -> sendOn(target, asking))
          .exceptionally(
              failure -> {
                fail(describe(failure));
                return null;
              });
    }

    /** Closing the socket frees what is queued on it, and finds one that was dropped silently. */
    void giveUp() {
      StoreException late = new StoreException("no answer within " + timeoutMillis + " ms", null);
      Link used = link;
      // A handshake has Redisson's own deadline, which may be longer.
      if (used != null && used.hasConnected() && !reply.isDone()) {
        used.broken.completeExceptionally(late);
      }
      fail(late);
    }

    void fail(StoreException failure) {
      if (pending.remove(this)) {
        failures.increment();
        reply.completeExceptionally(failure);
      }
    }
  }

  private static boolean isMoving(Throwable error) {
    return error instanceof RedisRedirectException || error instanceof RedisTryAgainException;
  }
}
