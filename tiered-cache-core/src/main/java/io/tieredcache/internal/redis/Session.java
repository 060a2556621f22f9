package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import io.tieredcache.StoreException;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.redis.transport.RedisSocket;
import io.tieredcache.internal.redis.transport.WireCommand;
import io.tieredcache.internal.redis.transport.WireCommand.Verb;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Tokens;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * What one socket knows of the server that holds one shard.
 *
 * <p>A server that was restarted or promoted may lack changes, so it must start a new term before
 * it serves anything. Only {@code INFO} tells that for sure, which is slow, and which many services
 * deny to scripts. So a socket asks once, with plain commands, and {@code open.lua} compares the
 * answer with the shard's hash. That script returns a binding, which every later script checks at
 * almost no cost. When a script rejects the binding, or the {@code INFO} that travels with each
 * poll disagrees with it, the session opens again.
 *
 * <p>Where {@code INFO} is denied altogether, the address of a Lua function names the process. Two
 * processes can share it by chance, so a client id that has gone back also counts as a restart.
 */
final class Session {
  /** A server with several Lua interpreters changes that address all the time. */
  private static final int MAX_FALSE_ALARMS = 3;

  private static final int FACTS_BYTES = 5 * Uint48.BYTES + 3;

  /**
   * The result of opening.
   *
   * @param argument what scripts take as their first argument
   * @param replicationId empty if the server does not tell it
   * @param process names the Lua interpreter
   * @param clientId the server's number for this socket; 0 if it does not tell
   */
  @SuppressWarnings("ArrayRecordComponent") // Each opening makes another.
  record Binding(byte[] argument, String replicationId, String process, long clientId) {
    boolean hasInfo() {
      return !replicationId.isEmpty();
    }

    String server() {
      return hasInfo() ? replicationId : process;
    }
  }

  final RedisSocket socket;
  private final Shard shard;
  private final @Nullable Subscription subscription;
  private final Store.Observer observer;
  private volatile @Nullable Binding binding;
  private volatile @Nullable Binding former;
  private @Nullable CompletableFuture<Void> opening;
  private volatile int falseAlarms;

  Session(
      RedisSocket socket,
      Shard shard,
      @Nullable Subscription subscription,
      Store.Observer observer) {
    this.subscription = subscription;
    this.socket = socket;
    this.observer = observer;
    this.shard = shard;
  }

  /** Returns null if the session has to be opened. */
  @Nullable Binding binding() {
    return binding;
  }

  synchronized void reject(Binding stale) {
    if (stale.equals(binding)) {
      former = stale;
      binding = null;
    }
  }

  /** Returns whether a poll's {@code INFO} still shows the server of a binding. */
  static boolean confirms(ServerInfo replication, Binding binding) {
    return !replication.isReplica() && replication.replicationId().equals(binding.replicationId());
  }

  /**
   * Opens the session, or joins the attempt that is under way. It never ends if the socket breaks.
   */
  CompletableFuture<Void> open(boolean asking) {
    CompletableFuture<Void> opened = new CompletableFuture<>();
    synchronized (this) {
      if (binding != null) {
        return Futures.done();
      }
      if (opening != null && !opening.isDone()) {
        return opening;
      }
      opening = opened;
    }
    // Its commands go ahead of the script, so no change after the opening is missed.
    if (subscription != null) {
      subscription.start();
    }
    Futures.forward(askServer().thenCompose(server -> runScript(server, asking)), opened);
    return opened;
  }

  void renewSubscriptionIfLost() {
    if (subscription != null) {
      subscription.renewIfLost();
    }
  }

  private record Server(ServerInfo info, long clientId) {}

  private CompletableFuture<Server> askServer() {
    WireCommand replication = Verb.INFO.with("replication");
    WireCommand process = Verb.INFO.with("server");
    WireCommand id = Verb.CLIENT.with("ID");
    return socket
        .send(List.of(replication, process, id))
        .thenApply(
            answered -> {
              ServerInfo info =
                  new ServerInfo(ServerInfo.of(replication).text() + ServerInfo.of(process).text());
              if (info.isReplica()) {
                throw new StoreException("READONLY this server is a replica", null);
              }
              return new Server(info, id.result() instanceof Long number ? number : 0);
            });
  }

  private CompletableFuture<Void> runScript(Server server, boolean asking) {
    List<Object> words = new ArrayList<>(List.of(Script.OPEN.source));
    words.addAll(
        shard.isProbed
            ? List.of(1, shard.stateKey)
            : List.of(2, shard.stateKey, shard.temporaryKey()));
    words.addAll(
        List.of(
            facts(server),
            server.info().replicationId(),
            server.info().runId(),
            formerProcess(server)));
    WireCommand run = Verb.EVAL.with(words.toArray());
    return socket
        .send(asking ? List.of(Verb.ASKING.with(), run) : List.of(run))
        .thenAccept(
            answered -> {
              if (!(run.result() instanceof List<?> reply)) {
                throw new CompletionException(run.error());
              }
              bind(server, reply);
            });
  }

  private byte[] facts(Server server) {
    Place known = observer.newestKnown(shard.index);
    ByteBuffer facts = ByteBuffer.allocate(FACTS_BYTES);
    Uint48.write(facts, Tokens.next()); // Seeds the script's random ids.
    Uint48.write(facts, known.term());
    Uint48.write(facts, known.number());
    Uint48.write(facts, server.info().replicationId().isEmpty() ? server.clientId() : 0);
    Uint48.write(facts, socket.elapsedMillis());
    return facts
        .put(flag(former != null))
        .put(flag(server.info().mayHaveBeenReplica()))
        .put(flag(falseAlarms < MAX_FALSE_ALARMS))
        .array();
  }

  private static byte flag(boolean value) {
    return (byte) (value ? 1 : 0);
  }

  /**
   * {@code SCRIPT FLUSH} and a proxy's failover both show as a new interpreter on an open socket.
   * Only the first leaves the socket its client id.
   */
  private String formerProcess(Server server) {
    Binding before = former;
    return before != null && server.clientId() != 0 && server.clientId() == before.clientId()
        ? before.process()
        : "";
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only one attempt to open runs at a time.
  private void bind(Server server, List<?> reply) {
    Binding before = former;
    Binding found =
        new Binding(
            Bytes.concat((byte[]) reply.get(0), howToPublish()),
            server.info().replicationId(),
            new String((byte[]) reply.get(1), UTF_8),
            server.clientId());
    if (before != null
        && found.hasInfo()
        && found.server().equals(before.server())
        && !found.process().equals(before.process())) {
      falseAlarms++;
    }
    shard.isProbed = true;
    binding = found;
    if (before == null) {
      shard.closeSocketsLeftBehind(this, found);
    }
  }

  private byte[] howToPublish() {
    return (shard.channel.publishCommand() + "\0" + shard.channel.name + "\0").getBytes(UTF_8);
  }

  /** Returns whether this socket has the other's address, but found another server there. */
  boolean isLeftBehindBy(Session newer, Binding found) {
    Binding own = binding;
    return socket.hasSameAddressAs(newer.socket)
        && own != null
        && !own.server().equals(found.server());
  }
}
