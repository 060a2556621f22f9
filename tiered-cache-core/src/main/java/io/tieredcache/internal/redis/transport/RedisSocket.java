package io.tieredcache.internal.redis.transport;

import io.tieredcache.StoreException;
import io.tieredcache.internal.redis.transport.WireCommand.Verb;
import io.tieredcache.internal.runtime.Clock;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.redisson.client.RedisClient;
import org.redisson.client.RedisConnection;
import org.redisson.client.protocol.CommandData;
import org.redisson.client.protocol.CommandsData;

/**
 * One socket to one server. Redisson opens it, with its TLS and credentials, but it is outside the
 * pool: a request then needs no checkout and no timers, and stays on one I/O thread. A socket that
 * breaks is never reconnected, so nothing is sent twice.
 */
public final class RedisSocket {
  /** Bounds a handshake that Redisson's own deadlines do not end. */
  static final long HANDSHAKE_MILLIS = 15_000;

  /** A socket that receives this much in a tick is slow at worst, and not dead. */
  private static final int STREAMING_BYTES_PER_TICK = 4 << 10;

  /** Bounds how often a node reconnects to a server that refuses writes. */
  private static final long MIN_LIFE_MILLIS = 1_000;

  /** Fails, with the reason, when the socket can carry no more. */
  public final CompletableFuture<Void> broken = new CompletableFuture<>();

  private final RedisClient server;
  private final long createdAtNanos = System.nanoTime();

  private final CompletableFuture<RedisConnection> connected;
  private final ReplyGate gate = new ReplyGate(broken);
  private final MessageFilter messages = new MessageFilter();
  private final AtomicLong sent = new AtomicLong();
  private final AtomicLong answered = new AtomicLong();
  private volatile boolean streaming;
  private volatile long ageMillis;

  // Only the timer uses these.
  private long awaited;
  private long waitedMillis;
  private long receivedBefore;

  /** Takes a connection that is being opened to the server. */
  RedisSocket(RedisClient server, CompletableFuture<RedisConnection> connecting) {
    this.server = server;
    connected = connecting.thenApply(this::adopt);
    connected.whenComplete(
        (connection, failure) -> {
          if (failure != null) {
            broken.completeExceptionally(failure);
          }
        });
  }

  private RedisConnection adopt(RedisConnection connection) {
    broken.whenComplete((never, reason) -> connection.closeAsync());
    connection.getChannel().closeFuture().addListener(closed -> close());
    gate.install(connection.getChannel().pipeline(), messages);
    return connection;
  }

  /** Sends commands together, and completes when each has its result or error. */
  public CompletableFuture<Void> send(List<WireCommand> commands) {
    List<CommandData<?, ?>> batch = new ArrayList<>(commands.size());
    commands.forEach(command -> batch.add(command.data));
    CompletableFuture<Void> done = new CompletableFuture<>();
    connected.thenAccept(connection -> write(connection, batch, done));
    return done;
  }

  /**
   * Switches the socket to RESP3 and subscribes it. The listener gets each message on the I/O
   * thread, in order with the replies. The future fails with Redis's error.
   */
  public CompletableFuture<Void> subscribe(
      String channel, boolean sharded, Consumer<byte[]> listener) {
    messages.expect(channel, listener);
    return run(Verb.HELLO.with(3))
        .thenCompose(switched -> run((sharded ? Verb.SSUBSCRIBE : Verb.SUBSCRIBE).with(channel)));
  }

  private CompletableFuture<Void> run(WireCommand command) {
    return send(List.of(command))
        .thenCompose(answered -> command.data.getPromise())
        .thenRun(() -> {});
  }

  public boolean isSubscribed(String channel) {
    return messages.isSubscribed(channel);
  }

  private void write(
      RedisConnection connection, List<CommandData<?, ?>> commands, CompletableFuture<Void> done) {
    sent.incrementAndGet();
    // Redisson pings only an unused socket. Its ping would time out behind a slow transfer.
    connection.incUsage();
    CompletableFuture<Void> decoded = new CompletableFuture<>();
    decoded.whenComplete(
        (ignored, errorOfOneCommand) -> {
          answered.incrementAndGet();
          connection.decUsage();
          done.complete(null);
        });
    connection
        .send(new CommandsData(decoded, commands, false, false))
        .addListener(
            written -> {
              if (!written.isSuccess()) {
                broken.completeExceptionally(written.cause());
              }
            });
  }

  /**
   * Breaks the socket if it has been silent for too long. That frees what is queued on it, and
   * finds a socket that was dropped without a word.
   */
  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the timer writes.
  void tick(long patienceMillis) {
    ageMillis += Clock.TICK_MILLIS;
    long received = gate.receivedBytes() - messages.messageBytes();
    streaming = received - receivedBefore >= STREAMING_BYTES_PER_TICK;
    receivedBefore = received;
    if (answered.get() >= awaited) {
      awaited = sent.get();
      waitedMillis = 0;
    } else if (!streaming) {
      waitedMillis += Clock.TICK_MILLIS;
    }
    if (waitedMillis >= patienceMillis) {
      broken.completeExceptionally(noAnswer(patienceMillis));
    } else if (!connected.isDone() && ageMillis >= HANDSHAKE_MILLIS) {
      broken.completeExceptionally(noAnswer(HANDSHAKE_MILLIS));
    }
  }

  public boolean hasSameAddressAs(RedisSocket other) {
    return server == other.server;
  }

  /** Returns the real time since it was opened, which the ticks would understate after a pause. */
  public long elapsedMillis() {
    return (System.nanoTime() - createdAtNanos) / 1_000_000;
  }

  public static StoreException noAnswer(long millis) {
    return new StoreException("no answer within " + millis + " ms", null);
  }

  /** Returns whether a large reply was arriving during the last tick. */
  public boolean isStreaming() {
    return streaming && !broken.isDone(); // A broken socket gets no more ticks.
  }

  /** Gives up a server that refuses writes. Its address may lead a new socket to its successor. */
  public void abandon(Throwable reason) {
    if (ageMillis >= MIN_LIFE_MILLIS) {
      broken.completeExceptionally(reason);
    }
  }

  /**
   * Closing the socket ends the wait, since a handshake never ends once its client is shut down.
   */
  public void awaitConnected() {
    CompletableFuture.anyOf(connected, broken).join();
  }

  public void close() {
    broken.completeExceptionally(new ClosedChannelException());
  }
}
