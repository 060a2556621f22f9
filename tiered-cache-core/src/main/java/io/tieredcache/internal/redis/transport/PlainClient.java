package io.tieredcache.internal.redis.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.StoreException;
import io.tieredcache.internal.redis.transport.WireCommand.Verb;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Sends commands and waits for their answers, on sockets that last only until it is closed. So a
 * long inspection holds up no call of the application, and a node keeps no socket for it.
 */
public final class PlainClient implements AutoCloseable {
  /** A person waits for these answers, and the first includes a handshake. */
  private static final long MIN_PATIENCE_MILLIS = 5_000;

  /** One MOVED, and then an ASK from the new owner. */
  private static final int MAX_REDIRECTS = 2;

  private final SocketPool pool;

  public PlainClient(Topology topology, long timeoutMillis, Executor opener) {
    long patience = Math.max(MIN_PATIENCE_MILLIS, timeoutMillis);
    pool = new SocketPool(topology, patience, opener, (socket, reason) -> {});
  }

  /** Returns the result of an answered command, or throws its error. */
  public static @Nullable Object resultOf(WireCommand answered) {
    Throwable error = answered.error();
    if (error != null) {
      throw RedisErrors.describe(error);
    }
    return answered.result();
  }

  public WireCommand ask(int slot, Supplier<WireCommand> command) {
    return ask(slot, List.of(command)).get(0);
  }

  /** Returns the answered commands of one slot. A command is made anew for each redirect. */
  public List<WireCommand> ask(int slot, List<Supplier<WireCommand>> commands) {
    List<WireCommand> answers = new ArrayList<>(commands.stream().map(Supplier::get).toList());
    RedisSocket socket = primaryOf(slot);
    await(socket.send(answers), socket);
    for (int redirects = 0; redirects < MAX_REDIRECTS; redirects++) {
      List<Integer> moved =
          IntStream.range(0, answers.size())
              .filter(i -> redirectOf(answers.get(i)) != null)
              .boxed()
              .toList();
      Throwable redirect = moved.isEmpty() ? null : redirectOf(answers.get(moved.get(0)));
      if (redirect == null) {
        break;
      }
      List<WireCommand> again = new ArrayList<>();
      for (int i : moved) {
        if (RedisErrors.isAsk(redirect)) {
          again.add(Verb.ASKING.with());
        }
        answers.set(i, commands.get(i).get());
        again.add(answers.get(i));
      }
      socket = await(pool.follow(redirect));
      await(socket.send(again), socket);
    }
    return answers;
  }

  private static @Nullable Throwable redirectOf(WireCommand answered) {
    Throwable error = answered.error();
    return error != null && RedisErrors.isRedirect(error) ? error : null;
  }

  /** Throws if the server refuses the subscription. Send nothing else afterwards. */
  public void subscribe(int slot, String channel, boolean sharded) {
    RedisSocket socket = primaryOf(slot);
    await(socket.subscribe(channel, sharded, message -> {}), socket);
  }

  public boolean haveSamePrimary(int slot, int otherSlot) {
    return primaryOf(slot).hasSameAddressAs(primaryOf(otherSlot));
  }

  private RedisSocket primaryOf(int slot) {
    try {
      return pool.toPrimaryOf(slot);
    } catch (RuntimeException e) {
      throw RedisErrors.describe(e);
    }
  }

  private void await(CompletableFuture<Void> answered, RedisSocket socket) {
    await(CompletableFuture.anyOf(answered, socket.broken));
  }

  @CanIgnoreReturnValue
  private <T> T await(CompletableFuture<T> future) {
    try {
      return future.get(pool.patienceMillis, MILLISECONDS);
    } catch (ExecutionException e) {
      throw RedisErrors.describe(e);
    } catch (TimeoutException e) {
      throw RedisSocket.noAnswer(pool.patienceMillis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new StoreException("interrupted", e);
    }
  }

  @Override
  public void close() {
    pool.close();
  }
}
