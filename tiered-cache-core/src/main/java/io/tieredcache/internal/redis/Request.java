package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.format.ShardHead;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.redis.transport.WireCommand;
import io.tieredcache.internal.redis.transport.WireCommand.Verb;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One run of a script, and the plain commands that travel with it. They move the bytes that would
 * be slow to pass through Lua, or ask what scripts may not, and are harmless to repeat. One socket
 * carries all, so whatever the script finds about its server holds for them too.
 */
final class Request {
  private static final byte[] LEASE_TOKEN_MILLIS = text(Command.LEASE_TOKEN_MILLIS);
  private static final byte[] HEAD = ShardHead.FIELD.getBytes(US_ASCII);
  private static final byte[] ID = "ID".getBytes(US_ASCII);
  private static final byte[] NX = "NX".getBytes(US_ASCII);
  private static final byte[] PX = "PX".getBytes(US_ASCII);

  /** Frees an upload whose script never ran. */
  private static final byte[] UPLOAD_MILLIS = text(60_000);

  /** The first is the shard's. */
  final List<byte[]> keys = new ArrayList<>();

  /** The script's arguments after the first, which is the socket's {@link Session.Binding}. */
  final List<byte[]> args = new ArrayList<>();

  /** The names of the records to fetch. */
  final List<byte[]> gets = new ArrayList<>();

  /** To be stored ahead of the gets, where their keys are missing. */
  final List<Lease> leases = new ArrayList<>(0);

  /** If set, a plain command reads these from the shard's hash, and the script only confirms. */
  @Nullable HeadQuery headQuery;

  /** Makes the {@link TokenQuery} that follows the gets. Its failure is not the request's. */
  @Nullable Supplier<WireCommand> tokenQuery;

  /** To be stored ahead of the script. */
  final List<Upload> uploads = new ArrayList<>();

  /** Makes a command that follows the script. Its failure is not the request's. */
  @Nullable Supplier<WireCommand> followUp;

  /** Whether the script stores values unconditionally, which it may do until its deadline. */
  boolean overwrites;

  /** Whether to fail unless the server is still a primary that takes writes. */
  boolean checksPrimary;

  private final Script script;

  /** A record under a temporary name, with room for the header that a script fills in. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Upload(byte[] name, byte[] header, byte[] body) {}

  /** A record that holds nothing but a lease. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Lease(byte[] name, byte[] record) {}

  /**
   * Asks for a shard's head and further fields.
   *
   * @param known a change that the server had; a head before it shows that this is another server
   */
  record HeadQuery(List<byte[]> fields, Place known) {
    boolean accepts(@Nullable ShardHead head) {
      return head != null && (head.term() != known.term() || head.latest() >= known.number());
    }
  }

  /**
   * What came back.
   *
   * @param parts the script's strings, or the head and the fields of a query, which may be null
   * @param records a record or null for each get; null if their slot was on the move
   */
  record Response(
      List<byte[]> parts,
      @Nullable List<byte @Nullable []> records,
      @Nullable WireCommand tokens,
      @Nullable WireCommand followUp) {}

  Request(Script script, byte[] stateKey) {
    this.script = script;
    keys.add(stateKey);
  }

  static byte[] text(long number) {
    return Long.toString(number).getBytes(US_ASCII);
  }

  /** Returns whether the script has no record to work on, so that it only confirms the gets. */
  boolean onlyGets() {
    return keys.size() == 1;
  }

  /** The commands of one attempt, which hold their results once it is answered. */
  final class Attempt {
    final List<WireCommand> commands = new ArrayList<>(2);
    final @Nullable WireCommand get;

    /**
     * The script; or {@code CLIENT ID}, where it only has to confirm that the server is the same.
     */
    private final WireCommand run;

    /** A deletion of nothing, which a replica or a fenced-off primary refuses like any write. */
    private final @Nullable WireCommand emptyWrite;

    final @Nullable WireCommand replication;
    private final @Nullable WireCommand tokens;
    private final @Nullable WireCommand last;
    private final @Nullable WireCommand head;
    private final boolean asking;
    private final long clientId;

    /**
     * Prepares the commands.
     *
     * @param asking whether the server is still importing the slot
     */
    Attempt(Session.Binding binding, boolean withSource, boolean asking) {
      this.asking = asking;
      emptyWrite = checksPrimary ? add(Verb.HDEL.with(keys.get(0), "")) : null;
      replication = checksPrimary && binding.hasInfo() ? add(Verb.INFO.with("replication")) : null;
      for (Upload upload : uploads) {
        // A refused upload shows as a missing one, to the script.
        Object record = WireCommand.join(upload.header(), upload.body());
        add(Verb.SET.with(upload.name(), record, PX, UPLOAD_MILLIS));
      }
      // An importing server would take a record that has yet to arrive for a missing one.
      for (Lease lease : asking ? List.<Lease>of() : leases) {
        add(Verb.SET.with(lease.name(), lease.record(), NX, PX, LEASE_TOKEN_MILLIS));
      }
      // With a second key, an importing server refuses a record that has yet to arrive.
      List<byte[]> names =
          asking ? Stream.concat(gets.stream(), Stream.of(keys.get(0))).toList() : gets;
      get = gets.isEmpty() ? null : add(Verb.MGET.with(names.toArray()));
      tokens = tokenQuery == null ? null : add(tokenQuery.get());
      head = headQuery == null ? null : add(query(headQuery));
      clientId = headQuery == null ? 0 : binding.clientId();
      run = add(clientId != 0 ? Verb.CLIENT.with(ID) : scriptCall(binding, withSource));
      last = followUp == null ? null : add(followUp.get());
    }

    private WireCommand query(HeadQuery query) {
      List<byte[]> words = new ArrayList<>(2 + query.fields().size());
      words.add(keys.get(0));
      words.add(HEAD);
      words.addAll(query.fields());
      return Verb.HMGET.with(words.toArray());
    }

    private WireCommand scriptCall(Session.Binding binding, boolean withSource) {
      List<byte[]> words = new ArrayList<>(3 + keys.size() + args.size());
      words.add(withSource ? script.source : script.sha);
      words.add(text(keys.size()));
      words.addAll(keys);
      words.add(binding.argument());
      words.addAll(args);
      return (withSource ? Verb.EVAL : Verb.EVALSHA).with(words.toArray());
    }

    @CanIgnoreReturnValue
    private WireCommand add(WireCommand command) {
      if (asking) {
        commands.add(Verb.ASKING.with());
      }
      commands.add(command);
      return command;
    }

    /** Returns why the script did not run, or must not count; or null if it has succeeded. */
    @Nullable Throwable error() {
      WireCommand first = head != null ? head : emptyWrite;
      return first != null && first.error() != null
          ? first.error()
          : clientId != 0 ? null : run.error();
    }

    /** Call it only if the script has succeeded. Returns null if it did not accept the binding. */
    @SuppressWarnings("unchecked") // Scripts return a string or a list of them, as does MGET.
    @Nullable Response response() {
      Object result = run.result();
      if (result == null || (clientId != 0 && !result.equals(clientId))) {
        return null;
      }
      if (head != null && headQuery != null) {
        result = head.result();
        if (!(result instanceof List<?> fields
            && headQuery.accepts(ShardHead.parse((byte[]) fields.get(0))))) {
          return null;
        }
      }
      return new Response(
          result instanceof byte[] only ? List.of(only) : (List<byte[]>) result,
          get == null ? null : (List<byte[]>) get.result(),
          tokens,
          last);
    }
  }
}
