package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.internal.store.LoggedStore;
import io.tieredcache.internal.store.Op;
import io.tieredcache.internal.store.Op.Status;
import io.tieredcache.internal.store.StoredRecord;
import io.tieredcache.internal.store.Uint48;
import io.tieredcache.spi.Change;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The request and the reply of one run of {@code batch.lua}. */
final class Batch {
  private static final int HEADER_BYTES = 21;
  private static final int WRITE_BYTES = 28;
  private static final int READ_BYTES = 15;
  private static final int STATUS_OFFSET = 24;
  private static final Status[] STATUSES = Status.values();

  /** Whether a batch imports changes from the bus. The script knows the ordinals. */
  enum Purpose {
    CALLS,
    IMPORT,
    IMPORT_AND_VERIFY
  }

  /** Who sends a batch, and under which conditions it runs. */
  record Envelope(long writer, long trustedTerm, long notAfter, Purpose purpose) {}

  /** The writes, then the reads, so that the script can fetch those together. */
  final List<Op> ops;

  private final int writes;

  Batch(List<Op> unordered) {
    ops = new ArrayList<>(unordered.size());
    for (Op op : unordered) {
      if (op.type != Op.Type.READ) {
        ops.add(op);
      }
    }
    writes = ops.size();
    for (Op op : unordered) {
      if (op.type == Op.Type.READ) {
        ops.add(op);
      }
    }
  }

  CompletableFuture<List<byte[]>> send(
      Shard shard, Envelope envelope, String checkpoint, String nextCheckpoint) {
    int size = HEADER_BYTES + writes * WRITE_BYTES + (ops.size() - writes) * READ_BYTES;
    for (Op op : ops) {
      size += op.body.length;
    }
    ByteBuffer request = ByteBuffer.allocate(size);
    Uint48.write(request, envelope.writer());
    Uint48.write(request, envelope.trustedTerm());
    Uint48.write(request, envelope.notAfter());
    request.put(code(envelope.purpose())).putShort((short) writes);

    List<Object> keys = new ArrayList<>(ops.size() + 1);
    keys.add(shard.stateKey);
    List<Shard.CacheNames> caches = new ArrayList<>(2);
    for (Op op : ops) {
      Shard.CacheNames names = shard.namesOf(op.cache);
      if (!caches.contains(names)) {
        caches.add(names);
      }
      keys.add(KeyLayout.recordKey(names.key, op.key));
      write(request, op, (short) (caches.indexOf(names) + 1));
    }

    Object[] args = new Object[3 + caches.size()];
    args[0] = request.array();
    args[1] = checkpoint.getBytes(UTF_8);
    args[2] = nextCheckpoint.getBytes(UTF_8);
    for (int i = 0; i < caches.size(); i++) {
      args[3 + i] = caches.get(i).generationField;
    }
    return shard.run(Script.BATCH, keys, args);
  }

  private static void write(ByteBuffer request, Op op, short cache) {
    if (op.type == Op.Type.READ) {
      request.put(code(op.condition)).putShort(cache);
      Uint48.write(request, op.token);
      Uint48.write(request, op.millis);
      return;
    }
    request.put(code(op.type)).put(code(op.condition));
    request.put((byte) (op.kind == null ? 0 : KeyLayout.FIRST_MARKER + code(op.kind)));
    request.put((byte) (op.key == null ? 1 : 0)).putShort(cache);
    Uint48.write(request, op.token);
    Uint48.write(request, op.millis);
    Uint48.write(request, op.keepMillis);
    request.putInt(op.body.length).put(op.body);
  }

  @SuppressWarnings("EnumOrdinal") // The ordinals are the wire format, and golden tests hold them.
  private static byte code(Enum<?> constant) {
    return (byte) constant.ordinal();
  }

  /** Answers each operation, and tells the observer of the changes that got a number. */
  void answer(List<byte[]> reply, int shard, LoggedStore.Observer observer) {
    byte[] header = reply.get(0);
    long time = Uint48.read(header, 0);
    long term = Uint48.read(header, 6);
    long latest = Uint48.read(header, 12);
    long number = Uint48.read(header, 18);
    List<Change> changes = new ArrayList<>(writes);
    for (int i = 0; i < ops.size(); i++) {
      Op op = ops.get(i);
      if (i >= writes) {
        op.record = StoredRecord.parse(reply.get(1 + i - writes));
      }
      op.answer(STATUSES[header[STATUS_OFFSET + i]], time, term, latest);
      Change change = op.logged();
      if (change != null) {
        changes.add(change);
      }
    }
    if (number != 0) {
      observer.committed(shard, term, number, changes);
    }
  }

  static boolean wasImported(List<byte[]> reply) {
    return STATUSES[reply.get(0)[STATUS_OFFSET]] == Status.DONE;
  }
}
