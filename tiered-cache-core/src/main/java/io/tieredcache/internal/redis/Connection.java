package io.tieredcache.internal.redis;

import com.google.common.base.Throwables;
import io.tieredcache.StoreException;
import io.tieredcache.internal.util.Clock;
import io.tieredcache.internal.util.Futures;
import io.tieredcache.internal.util.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RScript;
import org.redisson.api.options.OptionalOptions;
import org.redisson.client.RedisNoScriptException;
import org.redisson.client.RedisTryAgainException;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.config.ConstantDelay;

/**
 * Runs scripts on a shard's primary, under a deadline. A script is sent again only when Redis said
 * that it did not run.
 *
 * <p>Deadlines are counted in ticks rather than read from a clock. That needs no timer per request,
 * and a pause of this JVM is not mistaken for an outage of Redis.
 */
final class Connection implements AutoCloseable {
  private static final long RECONNECT_MILLIS = 250;
  private static final long MIGRATION_RETRY_MILLIS = 10;
  private static final Pattern QUOTATION =
      Pattern.compile("(?i)([.,]| for)? ((channel|connection|command|params)[:=]|with args)");

  private final RedisClients.Client client;
  private final Threads threads;
  private final Clock clock;
  private final long timeoutMillis;
  private final RScript scripts;
  private final Set<Request> pending = ConcurrentHashMap.newKeySet();
  private final LongAdder requests = new LongAdder();
  private final LongAdder failures = new LongAdder();

  /** Why nothing can be sent: not connected yet, or closed. */
  private volatile @Nullable StoreException unusable = new StoreException("still connecting", null);

  private volatile boolean closed;

  Connection(RedisClients.Client client, Threads threads, long timeoutMillis) {
    this.client = client;
    this.threads = threads;
    this.clock = new Clock(threads);
    this.timeoutMillis = timeoutMillis;
    // Redisson's own, later deadlines only free its connections.
    Duration patience = Duration.ofMillis(Math.min(2 * timeoutMillis + 1_000, Integer.MAX_VALUE));
    this.scripts =
        client
            .redisson()
            .getScript(
                OptionalOptions.defaults()
                    .codec(ByteArrayCodec.INSTANCE)
                    .retryAttempts(0)
                    .retryDelay(new ConstantDelay(patience))
                    .timeout(patience));
  }

  /** Connects in the background, since until then even Redisson's asynchronous calls block. */
  CompletableFuture<Void> open(String routingKey) {
    CompletableFuture<Void> firstAttempt = new CompletableFuture<>();
    clock.everyTick(this::failOverdue);
    threads.runBlocking(() -> connect(routingKey, firstAttempt));
    return firstAttempt;
  }

  private void connect(String routingKey, CompletableFuture<Void> attempt) {
    if (closed) {
      return;
    }
    try {
      scripts.eval(
          routingKey, RScript.Mode.READ_WRITE, "return 1", RScript.ReturnType.LONG, List.of());
      unusable = null;
      attempt.complete(null);
    } catch (RuntimeException e) {
      StoreException failure = describe(e);
      unusable = failure;
      attempt.completeExceptionally(failure);
      clock.after(RECONNECT_MILLIS, () -> threads.runBlocking(() -> connect(routingKey, attempt)));
    }
  }

  /** Runs a script. The first key is the shard's. The future fails with {@link StoreException}. */
  CompletableFuture<List<byte[]>> run(
      Script script, String routingKey, List<Object> keys, Object... args) {
    Request request = new Request(script, routingKey, keys, args);
    pending.add(request);
    StoreException reason = closed ? closedException() : unusable;
    if (reason != null) {
      request.fail(reason);
    } else {
      requests.increment();
      request.send(false);
    }
    return request.reply;
  }

  private void failOverdue() {
    for (Request request : pending) {
      if (request.ticks++ * Clock.TICK_MILLIS >= timeoutMillis) {
        request.fail(new StoreException("no answer within " + timeoutMillis + " ms", null));
      }
    }
  }

  /** Redisson's messages quote the command's arguments, which are users' values. */
  private static StoreException describe(Throwable failure) {
    Throwable root = Throwables.getRootCause(failure);
    String message =
        root.getMessage() == null ? "" : ": " + QUOTATION.split(root.getMessage(), 2)[0];
    return new StoreException(root.getClass().getSimpleName() + message, null);
  }

  private static StoreException closedException() {
    return new StoreException("the manager is closed", null);
  }

  long now() {
    return clock.now();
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
    pending.forEach(request -> request.fail(closedException()));
    client.close();
  }

  private final class Request {
    final CompletableFuture<List<byte[]>> reply = new CompletableFuture<>();
    final Script script;
    final String routingKey;
    final List<Object> keys;
    final Object[] args;
    int ticks;

    Request(Script script, String routingKey, List<Object> keys, Object[] args) {
      this.script = script;
      this.routingKey = routingKey;
      this.keys = keys;
      this.args = args;
    }

    /** READ_WRITE reaches the primary, whatever the client's read mode. */
    void send(boolean withSource) {
      RScript.Mode mode = RScript.Mode.READ_WRITE;
      RScript.ReturnType list = RScript.ReturnType.LIST;
      try {
        CompletionStage<List<byte[]>> sent =
            withSource
                ? scripts.evalAsync(routingKey, mode, script.source, list, keys, args)
                : scripts.evalShaAsync(routingKey, mode, script.sha, list, keys, args);
        sent.whenComplete((answer, failure) -> settle(answer, failure, withSource));
      } catch (RuntimeException e) {
        fail(describe(e));
      }
    }

    void settle(List<byte[]> answer, @Nullable Throwable failure, boolean withSource) {
      Throwable cause = failure == null ? null : Futures.unwrap(failure);
      if (cause == null) {
        pending.remove(this);
        reply.complete(answer);
      } else if (cause instanceof RedisNoScriptException && !withSource && !reply.isDone()) {
        send(true);
      } else if (cause instanceof RedisTryAgainException && !reply.isDone()) {
        clock.after(MIGRATION_RETRY_MILLIS, () -> send(withSource));
      } else {
        fail(describe(cause));
      }
    }

    void fail(StoreException failure) {
      if (pending.remove(this)) {
        failures.increment();
        reply.completeExceptionally(failure);
      }
    }
  }
}
