package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.internal.format.LogFormat;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.Reply.Moment;
import io.tieredcache.internal.l2.Reply.Status;
import io.tieredcache.internal.redis.Batch.Item;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.spi.Change;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Encodes a {@link Batch} for {@code batch.lua}, and decodes the script's reply. */
final class BatchScript {
  /** From this size on, an upload costs Redis less than passing the body through Lua. */
  private static final int UPLOAD_BYTES = 1 << 10;

  /** A record's life counts from when it was built, unless its journey takes 1% of that life. */
  private static final int LIFE_PER_JOURNEY = 100;

  private static final int HEADER_BYTES = 45;
  private static final int WRITE_BYTES = 23;
  private static final int LEASE_BYTES = 15;
  private static final int NO_CHANGE = 0;
  private static final Status[] STATUSES = Status.values();

  /** Leaves room in an upload, which the script fills in. */
  private static final byte[] BLANK_HEADER = StoredRecord.format(0, 0, 0, new byte[0]);

  private enum Purpose {
    CALLS,
    IMPORT,
    IMPORT_AND_VERIFY
  }

  private enum Action {
    PUT,
    PUT_UPLOADED,
    REMOVE,
    CLEAR,
    EXPIRE,
    RETIME,
    RENEW,
    RELEASE,
    LOCK,
    UNLOCK
  }

  /** What a command of the lease section does. */
  private enum Read {
    LEASE_DESPITE_BACK_OFF,
    LEASE_AFTER_BACK_OFF,
    CLAIM,
    CLAIM_AND_PROLONG
  }

  private enum Test {
    ALWAYS,
    IF_LEASE,
    IF_VERSION,
    IF_FITS_REPLY,
    IF_UNCHANGED
  }

  /** The large bodies of the writes, in their order. */
  final List<Request.Upload> uploads = new ArrayList<>(0);

  private final Batch batch;
  private final Shard shard;

  BatchScript(Batch batch, Shard shard) {
    this.batch = batch;
    this.shard = shard;
    for (Item item : batch.writes) {
      if (item.command() instanceof Command.Put put && isUploaded(put)) {
        uploads.add(new Request.Upload(shard.temporaryKey(), BLANK_HEADER, put.body()));
      }
    }
  }

  /** Returns the script's names for the codes in a request and a reply. */
  static Map<String, Object> constants() {
    Map<String, Object> constants = new HashMap<>();
    Stream.<Enum<?>[]>of(Purpose.values(), Action.values(), Read.values(), Test.values())
        .flatMap(Arrays::stream)
        .forEach(each -> constants.put(each.name(), code(each)));
    Arrays.stream(STATUSES).forEach(each -> constants.put(each.name(), "'\\" + code(each) + "'"));
    constants.put("NO_CHANGE", NO_CHANGE);
    constants.put("MAX_RETURNED_BYTES", Condition.FitsReply.MAX_BYTES);
    constants.put("FOREVER", Millis.FOREVER);
    constants.put("KNOWN_CHANGE", Batch.KNOWN_CHANGE);
    constants.put("LEASE_MILLIS", Command.LEASE_MILLIS);
    constants.put("LEASE_TOKEN_MILLIS", Command.LEASE_TOKEN_MILLIS);
    return constants;
  }

  @SuppressWarnings("EnumOrdinal") // The script gets the same ordinals, and nothing stores them.
  private static byte code(Enum<?> constant) {
    return (byte) constant.ordinal();
  }

  private static boolean isUploaded(Command.Put put) {
    return put.body().length >= UPLOAD_BYTES;
  }

  /**
   * Returns a request without the uploads, which stores no value after the given time. Its reply
   * carries the log entries after the given number.
   */
  Request forCalls(long notAfter, long carryAfter) {
    return request(shard.writer, notAfter, carryAfter, Purpose.CALLS);
  }

  Request forImport(String checkpoint, String nextCheckpoint, boolean verified) {
    Request request =
        request(0, Uint48.MAX, Uint48.MAX, verified ? Purpose.IMPORT_AND_VERIFY : Purpose.IMPORT);
    request.args.add(checkpoint.getBytes(UTF_8));
    request.args.add(nextCheckpoint.getBytes(UTF_8));
    return request;
  }

  private Request request(long writer, long notAfter, long carryAfter, Purpose purpose) {
    long builtAt = shard.serverClock.earliestMillis();
    long shortestLife = Millis.FOREVER;
    for (Item item : batch.writes) {
      if (item.command() instanceof Command.Put put) {
        shortestLife = Math.min(shortestLife, put.lifeMillis());
      }
    }
    ByteBuffer packed =
        ByteBuffer.allocate(
            HEADER_BYTES
                + batch.caches.size() * Uint48.BYTES
                + batch.writes.size() * WRITE_BYTES
                + bytesOfLeases());
    Uint48.write(packed, writer);
    Uint48.write(packed, batch.trustedTerm);
    Uint48.write(packed, builtAt);
    Uint48.write(
        packed, builtAt + Math.min(shard.timeoutMillis(), shortestLife / LIFE_PER_JOURNEY));
    Uint48.write(packed, notAfter);
    Uint48.write(packed, carryAfter);
    packed
        .put(code(purpose))
        .putShort((short) batch.writes.size())
        .putShort((short) batch.leases.size());
    packed.putShort((short) batch.caches.size()).putShort((short) batch.changedCaches);

    Request request = new Request(Script.BATCH, shard.stateKey);
    request.args.add(packed.array());
    long[] generations = new long[batch.caches.size()];
    for (int cache = 0; cache < generations.length; cache++) {
      generations[cache] = batch.caches.get(cache).generation;
      Uint48.write(packed, generations[cache]);
      request.args.add(batch.caches.get(cache).generationField);
    }
    for (Item item : batch.writes) {
      request.keys.add(item.name());
      packWrite(packed, item);
      if (item.command() instanceof Command.Put put) {
        request.overwrites |= put.condition() instanceof Condition.None;
        if (!isUploaded(put)) {
          request.args.add(
              StoredRecord.format(
                  generations[item.cache()], builtAt, builtAt + put.lifeMillis(), put.body()));
        }
      }
    }
    for (Item item : batch.leases) {
      request.keys.add(item.name());
      packLease(packed, item);
    }
    uploads.forEach(upload -> request.keys.add(upload.name()));
    return request;
  }

  private int bytesOfLeases() {
    int bytes = batch.leases.size() * LEASE_BYTES;
    for (Item item : batch.leases) {
      if (item.command() instanceof Command.ClaimToken claim) {
        bytes += Integer.BYTES + claim.body().length;
      }
    }
    return bytes;
  }

  private static void packLease(ByteBuffer packed, Item item) {
    packed.putShort((short) (item.cache() + 1));
    if (item.command() instanceof Command.ClaimToken claim) {
      Uint48.write(packed, claim.lifeMillis());
      Uint48.write(packed, claim.keepMillis());
      packed.put(code(claim.prolongs() ? Read.CLAIM_AND_PROLONG : Read.CLAIM));
      packed.putInt(claim.body().length).put(claim.body());
      return;
    }
    Command.GetOrLease read = (Command.GetOrLease) item.command();
    Uint48.write(packed, read.lease());
    Uint48.write(packed, read.marginMillis());
    packed.put(
        code(read.respectsBackOff() ? Read.LEASE_AFTER_BACK_OFF : Read.LEASE_DESPITE_BACK_OFF));
  }

  private void packWrite(ByteBuffer packed, Item item) {
    Command command = item.command();
    if (command instanceof Command.Put put) {
      pack(
          packed,
          item,
          isUploaded(put) ? Action.PUT_UPLOADED : Action.PUT,
          0,
          put.lifeMillis(),
          put.keepMillis());
    } else if (command instanceof Command.Remove) {
      pack(packed, item, Action.REMOVE, 0, 0, 0);
    } else if (command instanceof Command.Retime retime) {
      pack(packed, item, Action.RETIME, 0, retime.lifeMillis(), retime.keepMillis());
    } else if (command instanceof Command.RenewLease renew) {
      pack(packed, item, Action.RENEW, 0, renew.holdMillis(), 0);
    } else if (command instanceof Command.ReleaseLease release) {
      pack(packed, item, Action.RELEASE, 0, release.backOffMillis(), 0);
    } else if (command instanceof Command.Lock lock) {
      pack(packed, item, Action.LOCK, lock.owner(), lock.holdMillis(), 0);
    } else if (command instanceof Command.Unlock unlock) {
      pack(packed, item, Action.UNLOCK, unlock.owner(), 0, 0);
    } else {
      pack(packed, item, command instanceof Command.Expire ? Action.EXPIRE : Action.CLEAR, 0, 0, 0);
    }
  }

  /** One field carries either a lock's owner or what a condition expects; no command has both. */
  private void pack(
      ByteBuffer packed, Item item, Action action, long owner, long millis, long keepMillis) {
    Condition condition = item.command().condition();
    Test test = Test.ALWAYS;
    long token = owner;
    if (condition instanceof Condition.HoldsLease held) {
      test = Test.IF_LEASE;
      token = held.lease();
    } else if (condition instanceof Condition.HasVersion expected) {
      test = Test.IF_VERSION;
      token = expected.version();
    } else if (condition instanceof Condition.FitsReply) {
      test = Test.IF_FITS_REPLY;
    } else if (condition instanceof Condition.Unchanged fence) {
      test = Test.IF_UNCHANGED;
      token = batch.unchangedUpTo(fence);
    }
    Change.Kind kind = item.command().loggedAs();
    packed
        .put(code(action))
        .put(code(test))
        .put((byte) (kind == null ? NO_CHANGE : LogFormat.markerOf(kind)));
    packed.putShort((short) (item.cache() + 1));
    Uint48.write(packed, token);
    Uint48.write(packed, millis);
    Uint48.write(packed, keepMillis);
  }

  /**
   * What the script tells of the shard.
   *
   * @param number the number of the batch's changes, or 0 if it made none
   * @param receivers how many nodes Redis has sent them to
   * @param generations of the batch's caches
   * @param carried the log entries that the node lacked
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Outcome(
      Moment moment,
      long number,
      int receivers,
      boolean hasLocks,
      long[] generations,
      List<byte[]> carried) {}

  /** Answers the batch's writes and leases. */
  Outcome decode(List<byte[]> parts) {
    ByteBuffer head = ByteBuffer.wrap(parts.get(0));
    Moment moment =
        new Moment(shard.index, Uint48.read(head), Uint48.read(head), Uint48.read(head));
    long number = Uint48.read(head);
    long writtenAt = Uint48.read(head);
    int receivers = head.getInt();
    boolean hasLocks = head.getInt() != 0;
    for (Item item : batch.writes) {
      Status status = STATUSES[head.get()];
      StoredRecord record = null;
      if (status == Status.DONE && item.command() instanceof Command.Put put) {
        record = StoredRecord.written(put.body(), writtenAt, put.lifeMillis());
      } else if (status == Status.DONE
          && item.command().condition() instanceof Condition.FitsReply) {
        byte[] removed = new byte[head.getInt()];
        head.get(removed);
        record = StoredRecord.parse(removed);
      }
      batch.answer(item, status, record, moment);
    }
    int part = 1;
    for (Item item : batch.leases) {
      batch.answer(item, STATUSES[head.get()], StoredRecord.parse(parts.get(part++)), moment);
    }
    long[] generations = new long[batch.caches.size()];
    Arrays.setAll(generations, cache -> Uint48.read(head));
    return new Outcome(
        moment, number, receivers, hasLocks, generations, parts.subList(part, parts.size()));
  }

  static boolean wasImported(List<byte[]> parts) {
    return STATUSES[parts.get(0)[5 * Uint48.BYTES + 2 * Integer.BYTES]] == Status.DONE;
  }
}
