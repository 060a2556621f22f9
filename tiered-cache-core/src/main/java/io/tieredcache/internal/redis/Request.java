package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.redisson.client.protocol.CommandData;

/**
 * One run of a script, and the plain commands that travel with it. They move the bytes that would
 * be slow to pass through Lua, or ask what scripts may not, and are harmless to repeat. One socket
 * carries all, so whatever the script finds about its server holds for them too.
 */
final class Request {
  /** Frees an upload whose script never ran. */
  private static final byte[] UPLOAD_MILLIS = text(60_000);

  /** The first is the shard's. */
  final List<byte[]> keys = new ArrayList<>();

  /** The script's arguments after the first, which is the socket's {@link Session.Binding}. */
  final List<byte[]> args = new ArrayList<>();

  /** The names of the records to fetch. */
  final List<byte[]> peeks = new ArrayList<>();

  /** To be stored ahead of the script. */
  final List<Upload> uploads = new ArrayList<>();

  /** Makes a command that follows the script. Its failure is not the request's. */
  @Nullable Supplier<CommandData<?, Object>> followUp;

  /** Whether the script stores values unconditionally, which it may do until its deadline. */
  boolean overwrites;

  /** Whether to fail unless the server is still a primary that takes writes. */
  boolean checksPrimary;

  private final Script script;

  /** A record under a temporary name, with room for the header that a script fills in. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Upload(byte[] name, byte[] header, byte[] body) {}

  /**
   * What came back.
   *
   * @param parts the script's strings
   * @param peeked a record or null for each peek; null if their slot was on the move
   */
  record Reply(
      List<byte[]> parts,
      @Nullable List<byte @Nullable []> peeked,
      @Nullable CommandData<?, Object> followUp) {}

  Request(Script script, byte[] stateKey) {
    this.script = script;
    keys.add(stateKey);
  }

  static byte[] text(long number) {
    return Long.toString(number).getBytes(US_ASCII);
  }

  /** Returns whether the script has no record to work on, so that it only confirms the peeks. */
  boolean onlyPeeks() {
    return keys.size() == 1;
  }

  /** The commands of one attempt, which hold their results once it is answered. */
  final class Attempt {
    final List<CommandData<?, ?>> commands = new ArrayList<>(2);
    final @Nullable CommandData<?, Object> peek;
    final CommandData<?, Object> run;

    /** A deletion of nothing, which a replica or a fenced-off primary refuses like any write. */
    final @Nullable CommandData<?, Object> emptyWrite;

    final @Nullable CommandData<?, Object> replication;
    private final @Nullable CommandData<?, Object> last;
    private final boolean asking;

    /**
     * Prepares the commands.
     *
     * @param asking whether the server is still importing the slot
     */
    Attempt(Session.Binding binding, boolean withSource, boolean asking) {
      this.asking = asking;
      emptyWrite = checksPrimary ? add(WireCommand.HDEL.with(keys.get(0), "")) : null;
      replication =
          checksPrimary && binding.hasInfo() ? add(WireCommand.INFO.with("replication")) : null;
      for (Upload upload : uploads) {
        // A refused upload shows as a missing one, to the script.
        Object record = Unpooled.wrappedBuffer(upload.header(), upload.body());
        add(WireCommand.SET.with(upload.name(), record, "PX", UPLOAD_MILLIS));
      }
      // With a second key, an importing server refuses a record that has yet to arrive.
      List<byte[]> names =
          asking ? Stream.concat(peeks.stream(), Stream.of(keys.get(0))).toList() : peeks;
      peek = peeks.isEmpty() ? null : add(WireCommand.MGET.with(names.toArray()));
      List<byte[]> words = new ArrayList<>(3 + keys.size() + args.size());
      words.add(withSource ? script.source : script.sha);
      words.add(text(keys.size()));
      words.addAll(keys);
      words.add(binding.argument());
      words.addAll(args);
      run = add((withSource ? WireCommand.EVAL : WireCommand.EVALSHA).with(words.toArray()));
      last = followUp == null ? null : add(followUp.get());
    }

    @CanIgnoreReturnValue
    private CommandData<?, Object> add(CommandData<?, Object> command) {
      if (asking) {
        commands.add(WireCommand.ASKING.with());
      }
      commands.add(command);
      return command;
    }

    /** Call it only if the script has succeeded. Returns null if it did not accept the binding. */
    @SuppressWarnings("unchecked") // Scripts return a string or a list of them, as does MGET.
    @Nullable Reply reply() {
      Object result = run.getPromise().join();
      if (result == null) {
        return null;
      }
      return new Reply(
          result instanceof byte[] only ? List.of(only) : (List<byte[]>) result,
          peek != null && peek.isSuccess() ? (List<byte[]>) peek.getPromise().join() : null,
          last);
    }
  }
}
