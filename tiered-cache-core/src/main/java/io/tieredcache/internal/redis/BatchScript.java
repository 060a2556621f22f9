package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.Reply.Moment;
import io.tieredcache.internal.l2.Reply.Status;
import io.tieredcache.internal.redis.Batch.Item;
import io.tieredcache.internal.redis.Request.Reply;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The request and the reply of {@code batch.lua}, which can run any operation. */
final class BatchScript {
  /** From this size on, an upload costs Redis less than passing the body through Lua. */
  private static final int UPLOAD_BYTES = 1 << 10;

  private static final int HEADER_BYTES = 25;
  private static final int WRITE_BYTES = 30;
  private static final int READ_BYTES = 15;

  private static final Status[] STATUSES = Status.values();

  /** Leaves room in an upload, which the script fills in. */
  private static final byte[] BLANK_HEADER = StoredRecord.format(0, 0, 0, new byte[0]);

  // The parts of a reply, after its head.
  private static final int STATUS_PART = 1;
  private static final int GENERATION_PART = 2;
  private static final int FIRST_RECORD_PART = 3;

  /** Whether a batch imports changes from the bus. */
  private enum Purpose {
    CALLS,
    IMPORT,
    IMPORT_AND_VERIFY
  }

  private final Batch batch;

  /** The large bodies of the writes, in their order. */
  final List<Request.Upload> uploads = new ArrayList<>();

  BatchScript(Batch batch) {
    this.batch = batch;
    for (Item item : batch.writes) {
      if (item.command() instanceof Command.Put put && isUploaded(put)) {
        uploads.add(new Request.Upload(batch.shard.temporaryKey(), BLANK_HEADER, put.body()));
      }
    }
  }

  static boolean isUploaded(Command.Put put) {
    return put.body().length >= UPLOAD_BYTES;
  }

  /** Returns a request without the uploads, which stores no value after the given time. */
  Request forCalls(long notAfter) {
    return request(batch.shard.writer, notAfter, Purpose.CALLS, "", "");
  }

  Request forImport(String checkpoint, String nextCheckpoint, boolean verified) {
    Purpose purpose = verified ? Purpose.IMPORT_AND_VERIFY : Purpose.IMPORT;
    return request(0, Uint48.MAX, purpose, checkpoint, nextCheckpoint);
  }

  private Request request(
      long writer, long notAfter, Purpose purpose, String checkpoint, String nextCheckpoint) {
    Request request = new Request(Script.BATCH, batch.shard.stateKey);
    int size = HEADER_BYTES + batch.leases.size() * READ_BYTES;
    for (Item item : batch.writes) {
      size +=
          WRITE_BYTES
              + (item.command() instanceof Command.Put put && !isUploaded(put)
                  ? put.body().length
                  : 0);
      request.keys.add(item.name());
    }
    batch.leases.forEach(item -> request.keys.add(item.name()));
    uploads.forEach(upload -> request.keys.add(upload.name()));

    ByteBuffer packed = ByteBuffer.allocate(size);
    Uint48.write(packed, writer);
    Uint48.write(packed, batch.trustedTerm);
    Uint48.write(packed, notAfter);
    packed.put(code(purpose));
    packed.putShort((short) batch.writes.size()).putShort((short) batch.leases.size());
    packed.putShort((short) batch.changedCaches);
    int uploaded = 0;
    for (Item item : batch.writes) {
      packWrite(
          packed,
          item,
          item.command() instanceof Command.Put put && isUploaded(put) ? ++uploaded : 0);
    }
    batch.leases.forEach(item -> packRead(packed, item));

    request.args.add(packed.array());
    request.args.add(checkpoint.getBytes(UTF_8));
    request.args.add(nextCheckpoint.getBytes(UTF_8));
    batch.caches.forEach(cache -> request.args.add(cache.generationField));
    return request;
  }

  private static void packRead(ByteBuffer packed, Item item) {
    Command.GetOrLease read = (Command.GetOrLease) item.command();
    packed.put((byte) (read.respectsBackOff() ? 3 : 0)).putShort((short) (item.cache() + 1));
    Uint48.write(packed, read.lease());
    Uint48.write(packed, read.marginMillis());
  }

  private void packWrite(ByteBuffer packed, Item item, int upload) {
    Command command = item.command();
    int type = 1;
    int test = 0;
    long token = 0;
    long millis = 0;
    long keep = 0;
    byte[] body = {};
    if (command.condition() instanceof Condition.HoldsLease held) {
      test = 1;
      token = held.lease();
    } else if (command.condition() instanceof Condition.HasVersion expected) {
      test = 2;
      token = expected.version();
    } else if (command.condition() instanceof Condition.Unchanged fence) {
      test = 4;
      token = batch.unchangedUpTo(fence);
    }
    if (command instanceof Command.Put put) {
      millis = put.lifeMillis();
      keep = put.keepMillis();
      body = upload == 0 ? put.body() : body;
    } else if (command instanceof Command.RenewLease renew) {
      type = 2;
      millis = renew.holdMillis();
    } else if (command instanceof Command.ReleaseLease release) {
      type = 3;
      millis = release.backOffMillis();
    } else if (command instanceof Command.Expire) {
      type = 4;
    } else if (command instanceof Command.Retime retime) {
      type = 4;
      millis = retime.lifeMillis();
      keep = retime.keepMillis();
    } else if (command instanceof Command.Lock lock) {
      type = 5;
      token = lock.owner();
      millis = lock.holdMillis();
    } else if (command instanceof Command.Unlock unlock) {
      type = 6;
      token = unlock.owner();
    }
    packed.put((byte) type).put((byte) test);
    var kind = command.loggedAs();
    packed.put(kind == null ? 0 : KeyLayout.markerOf(kind));
    packed.put((byte) (command.key() == null ? 1 : 0)).putShort((short) (item.cache() + 1));
    Uint48.write(packed, token);
    Uint48.write(packed, millis);
    Uint48.write(packed, keep);
    packed.putShort((short) upload).putInt(body.length).put(body);
  }

  @SuppressWarnings("EnumOrdinal") // The script knows the enums by their ordinals.
  private static byte code(Enum<?> constant) {
    return (byte) constant.ordinal();
  }

  /** Answers the writes and the leases, and returns the generation of each cache. */
  long[] answer(Reply reply, Moment moment) {
    List<byte[]> parts = reply.parts();
    long[] generations = new long[batch.caches.size()];
    Arrays.setAll(generations, i -> Uint48.read(parts.get(GENERATION_PART), i * Uint48.BYTES));
    ByteBuffer statuses = ByteBuffer.wrap(parts.get(STATUS_PART));
    for (Item item : batch.writes) {
      Status status = STATUSES[statuses.get()];
      StoredRecord record =
          status == Status.DONE && item.command() instanceof Command.Put put
              ? StoredRecord.written(put.body(), moment.time(), put.lifeMillis())
              : null;
      batch.answer(item, status, record, moment);
    }
    int part = FIRST_RECORD_PART;
    for (Item item : batch.leases) {
      batch.answer(item, STATUSES[statuses.get()], StoredRecord.parse(parts.get(part++)), moment);
    }
    return generations;
  }

  static boolean wasImported(Reply reply) {
    return STATUSES[reply.parts().get(STATUS_PART)[0]] == Status.DONE;
  }
}
