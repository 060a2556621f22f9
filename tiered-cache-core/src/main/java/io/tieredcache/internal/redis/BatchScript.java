package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.internal.l2.Op;
import io.tieredcache.internal.l2.Op.Status;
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
  private static final byte[] BLANK_HEADER = StoredRecord.format(0, 0, 0, Op.NO_BODY);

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
    for (Op op : batch.writes) {
      if (isUploaded(op)) {
        uploads.add(new Request.Upload(batch.shard.temporaryKey(), BLANK_HEADER, op.body));
      }
    }
  }

  static boolean isUploaded(Op write) {
    return write.body.length >= UPLOAD_BYTES;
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
    for (Op op : batch.writes) {
      size += WRITE_BYTES + (isUploaded(op) ? 0 : op.body.length);
      request.keys.add(batch.recordKey(op));
    }
    batch.leases.forEach(op -> request.keys.add(batch.recordKey(op)));
    uploads.forEach(upload -> request.keys.add(upload.name()));

    ByteBuffer packed = ByteBuffer.allocate(size);
    Uint48.write(packed, writer);
    Uint48.write(packed, batch.trustedTerm);
    Uint48.write(packed, notAfter);
    packed.put(code(purpose));
    packed.putShort((short) batch.writes.size()).putShort((short) batch.leases.size());
    packed.putShort((short) batch.changedCaches);
    int uploaded = 0;
    for (Op op : batch.writes) {
      packWrite(packed, op, isUploaded(op) ? ++uploaded : 0);
    }
    batch.leases.forEach(op -> packRead(packed, op));

    request.args.add(packed.array());
    request.args.add(checkpoint.getBytes(UTF_8));
    request.args.add(nextCheckpoint.getBytes(UTF_8));
    batch.caches.forEach(cache -> request.args.add(cache.generationField));
    return request;
  }

  private void packRead(ByteBuffer packed, Op op) {
    packed.put(code(op.condition)).putShort((short) (batch.indexOfCache(op) + 1));
    Uint48.write(packed, op.token);
    Uint48.write(packed, op.millis);
  }

  private void packWrite(ByteBuffer packed, Op op, int upload) {
    packed.put(code(op.type)).put(code(op.condition));
    packed.put(op.kind == null ? 0 : KeyLayout.markerOf(op.kind));
    packed.put((byte) (op.key == null ? 1 : 0)).putShort((short) (batch.indexOfCache(op) + 1));
    Uint48.write(
        packed, op.condition == Op.Condition.UNCHANGED ? batch.unchangedUpTo(op) : op.token);
    Uint48.write(packed, op.millis);
    Uint48.write(packed, op.keepMillis);
    byte[] body = upload == 0 ? op.body : Op.NO_BODY;
    packed.putShort((short) upload).putInt(body.length).put(body);
  }

  @SuppressWarnings("EnumOrdinal") // The script knows the enums by their ordinals.
  private static byte code(Enum<?> constant) {
    return (byte) constant.ordinal();
  }

  /** Answers the writes and the leases, and returns the generation of each cache. */
  long[] answer(Reply reply, Batch.Head head) {
    List<byte[]> parts = reply.parts();
    long[] generations = new long[batch.caches.size()];
    Arrays.setAll(generations, i -> Uint48.read(parts.get(GENERATION_PART), i * Uint48.BYTES));
    ByteBuffer statuses = ByteBuffer.wrap(parts.get(STATUS_PART));
    for (Op op : batch.writes) {
      op.writtenAt = head.time();
      head.answer(op, STATUSES[statuses.get()]);
    }
    int part = FIRST_RECORD_PART;
    for (Op op : batch.leases) {
      op.record = StoredRecord.parse(parts.get(part++));
      head.answer(op, STATUSES[statuses.get()]);
    }
    return generations;
  }

  static boolean wasImported(Reply reply) {
    return STATUSES[reply.parts().get(STATUS_PART)[0]] == Status.DONE;
  }
}
