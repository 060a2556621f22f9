package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.client.protocol.CommandData;
import org.redisson.client.protocol.RedisCommand;
import org.redisson.client.protocol.RedisCommands;
import org.redisson.client.protocol.decoder.ObjectListReplayDecoder;

/**
 * One run of a script, and the plain commands that travel just ahead of it. They move the bytes
 * that would be slow to pass through Lua, and are harmless to repeat. One connection carries all,
 * so whatever the script finds about its server holds for them too.
 */
final class Request {
  private static final RedisCommand<List<Object>> EVALSHA =
      new RedisCommand<>("EVALSHA", new ObjectListReplayDecoder<>());

  /** Frees an upload whose script never ran. */
  private static final byte[] UPLOAD_MILLIS = text(60_000);

  /** The first is the shard's. */
  final List<byte[]> keys = new ArrayList<>();

  final List<byte[]> args = new ArrayList<>();

  /** The names of the records to fetch. */
  final List<byte[]> peeks = new ArrayList<>();

  /** Whether the script stores values unconditionally, which it may do until its deadline. */
  boolean overwrites;

  private final Script script;
  private final List<Object[]> uploads = new ArrayList<>();

  /**
   * What came back.
   *
   * @param parts the script's strings
   * @param peeked a record or null for each peek; null if their slot was on the move
   */
  record Reply(List<byte[]> parts, @Nullable List<byte @Nullable []> peeked) {}

  Request(Script script, byte[] stateKey) {
    this.script = script;
    keys.add(stateKey);
  }

  static byte[] text(long number) {
    return Long.toString(number).getBytes(US_ASCII);
  }

  /** Stores bytes under a name, which becomes the script's next key. Returns the count so far. */
  int upload(byte[] name, byte[]... parts) {
    keys.add(name);
    uploads.add(new Object[] {name, Unpooled.wrappedBuffer(parts), "PX", UPLOAD_MILLIS});
    return uploads.size();
  }

  /** Returns whether the script has no record to work on, so that it only confirms the peeks. */
  boolean onlyPeeks() {
    return keys.size() == 1;
  }

  /** The commands of one attempt, which hold their results once it is answered. */
  final class Attempt {
    final List<CommandData<?, ?>> commands = new ArrayList<>(2);
    final @Nullable CommandData<?, List<byte @Nullable []>> peek;
    final CommandData<?, Object> run;
    private final boolean asking;

    /**
     * Prepares the commands.
     *
     * @param asking whether the server is still importing the slot
     */
    Attempt(boolean withSource, boolean asking) {
      this.asking = asking;
      // A refused upload shows as a missing one, to the script.
      uploads.forEach(upload -> add(RedisCommands.SET, upload));
      // With a second key, an importing server refuses a record that has yet to arrive.
      List<byte[]> names =
          asking ? Stream.concat(peeks.stream(), Stream.of(keys.get(0))).toList() : peeks;
      peek = peeks.isEmpty() ? null : add(RedisCommands.MGET, names.toArray());
      List<byte[]> words = new ArrayList<>(2 + keys.size() + args.size());
      words.add(withSource ? script.source : script.sha);
      words.add(text(keys.size()));
      words.addAll(keys);
      words.addAll(args);
      run = add(withSource ? RedisCommands.EVAL_LIST : EVALSHA, words.toArray());
    }

    private <T, R> CommandData<T, R> add(RedisCommand<T> command, Object[] words) {
      if (asking) {
        commands.add(dataOf(RedisCommands.ASKING, new Object[0]));
      }
      CommandData<T, R> data = dataOf(command, words);
      commands.add(data);
      return data;
    }

    private static <T, R> CommandData<T, R> dataOf(RedisCommand<T> command, Object[] words) {
      return new CommandData<>(new CompletableFuture<>(), ByteArrayCodec.INSTANCE, command, words);
    }

    /** Call it only if the script has succeeded. */
    @SuppressWarnings("unchecked") // Scripts return a string or a list of them.
    Reply reply() {
      Object result = run.getPromise().join();
      return new Reply(
          result instanceof byte[] only ? List.of(only) : (List<byte[]>) result,
          peek != null && peek.isSuccess() ? peek.getPromise().join() : null);
    }
  }
}
