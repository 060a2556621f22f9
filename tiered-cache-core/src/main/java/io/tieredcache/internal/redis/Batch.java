package io.tieredcache.internal.redis;

import io.tieredcache.StoreException;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.internal.l2.Op;
import io.tieredcache.internal.l2.Op.Status;
import io.tieredcache.internal.l2.SharedTier.Place;
import io.tieredcache.internal.redis.Connection.Route;
import io.tieredcache.internal.redis.Request.Reply;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.spi.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Operations that travel together. The {@linkplain QuickScript quick script} runs them if it can,
 * and else the {@linkplain BatchScript general one}. Either way, reads that ask for no lease are
 * one plain {@code MGET}, and the script's reply tells which of those records count.
 */
final class Batch {
  private static final int FEW_PEEKS = 16;

  /** From this size on, uploads may take longer than a request may, so they travel ahead. */
  private static final int SLOW_UPLOAD_BYTES = 256 << 10;

  final Shard shard;
  final long trustedTerm;
  final List<Op> writes = new ArrayList<>();
  final List<Op> leases = new ArrayList<>();
  final List<Op> peeks = new ArrayList<>();

  /** The caches that the operations name. Scripts know them by their place here. */
  final List<CacheFacts> caches = new ArrayList<>(1);

  /** How many of the first caches the changes concern. */
  final int changedCaches;

  /** Taken before any operation is asked whether its key is unchanged. */
  private final Place applied;

  private int lastCache;
  private volatile long notAfter = Long.MAX_VALUE;
  private volatile boolean uploading;

  /** How the reply of either script starts. */
  record Head(long time, long term, long latest, long number) {
    static Head of(Reply reply) {
      byte[] head = reply.parts().get(0);
      return new Head(
          Uint48.read(head, 0), Uint48.read(head, 6), Uint48.read(head, 12), Uint48.read(head, 18));
    }

    void answer(Op op, Status status) {
      op.answer(status, time, term, latest);
    }
  }

  Batch(Shard shard, long trustedTerm, List<Op> ops) {
    this.shard = shard;
    this.trustedTerm = trustedTerm;
    this.applied = shard.observer.place(shard.index);
    for (Op op : ops) {
      (op.type != Op.Type.READ ? writes : op.token != 0 ? leases : peeks).add(op);
      if (op.kind != null) {
        noteCache(op);
      }
    }
    changedCaches = caches.size();
    for (Op op : ops) {
      noteCache(op);
    }
  }

  private void noteCache(Op op) {
    if (indexOfCache(op) < 0) {
      caches.add(shard.factsOf(op.cache));
    }
  }

  int indexOfCache(Op op) {
    for (int tried = 0; tried < caches.size(); tried++) {
      if (caches.get(lastCache).name.equals(op.cache)) {
        return lastCache;
      }
      lastCache = (lastCache + 1) % caches.size();
    }
    return -1;
  }

  /** Returns the number up to which the key is unchanged, or the maximum if it is not. */
  long unchangedUpTo(Op fenced) {
    return applied.term() == trustedTerm && fenced.isUnchanged.getAsBoolean()
        ? applied.number()
        : Uint48.MAX;
  }

  byte[] recordKey(Op op) {
    return KeyLayout.recordKey(caches.get(indexOfCache(op)).key, op.key);
  }

  /** Answers each operation, and tells the observer of the changes that got a number. */
  CompletableFuture<Void> run(boolean bulky) {
    try {
      return runQuickly(bulky);
    } catch (RuntimeException | Error e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** Returns whether an answered operation reached Redis after its deadline. */
  boolean cameLate(Op op) {
    return op.storeTime > notAfter;
  }

  /** Reports a failure. A reply with large records may have been its cause. */
  void failed(StoreException failure) {
    // An upload says little about Redis, which the polls judge meanwhile.
    if (!uploading) {
      shard.failed(failure);
    }
    if (peeks.size() > FEW_PEEKS) {
      caches.forEach(CacheFacts::beCautious);
    }
  }

  private CompletableFuture<Void> runQuickly(boolean bulky) {
    QuickScript quick = QuickScript.tryFor(this);
    if (quick == null) {
      return runInGeneral(bulky);
    }
    return send(quick.request(), bulky)
        .thenCompose(
            reply -> {
              if (QuickScript.declined(reply)) {
                return runInGeneral(bulky);
              }
              Head head = Head.of(reply);
              quick.answer(head);
              conclude(reply, head, quick.generations);
              return Futures.done();
            });
  }

  private CompletableFuture<Void> runInGeneral(boolean bulky) {
    BatchScript script = new BatchScript(this);
    if (script.uploads.stream().mapToLong(upload -> upload.body().length).sum()
        < SLOW_UPLOAD_BYTES) {
      return runScript(script, script.uploads, bulky);
    }
    uploading = true;
    return shard
        .upload(script.uploads)
        .thenCompose(
            uploaded -> {
              uploading = false;
              return runScript(script, List.of(), bulky);
            });
  }

  private CompletableFuture<Void> runScript(
      BatchScript script, List<Request.Upload> uploads, boolean bulky) {
    notAfter = shard.serverTime() + shard.timeoutMillis();
    Request request = script.forCalls(notAfter);
    request.uploads.addAll(uploads);
    return send(request, bulky)
        .thenAccept(
            reply -> {
              Head head = Head.of(reply);
              conclude(reply, head, script.answer(reply, head));
            });
  }

  private CompletableFuture<Reply> send(Request request, boolean bulky) {
    for (Op op : peeks) {
      request.peeks.add(recordKey(op));
    }
    for (Op op : writes) {
      request.overwrites |= op.isPlainWrite() && op.body.length > 0;
    }
    return shard.send(request, bulky ? Route.BULK : Route.QUICK);
  }

  private void conclude(Reply reply, Head head, long[] generations) {
    List<byte @Nullable []> records = reply.peeked();
    int[] largest = new int[caches.size()];
    Status status =
        head.term() != trustedTerm
            ? Status.UNTRUSTED
            : records == null ? Status.AGAIN : Status.DONE;
    for (int i = 0; i < peeks.size(); i++) {
      Op op = peeks.get(i);
      byte[] bytes = records != null && status == Status.DONE ? records.get(i) : null;
      int cache = indexOfCache(op);
      op.record =
          bytes == null ? null : StoredRecord.peeked(bytes, generations[cache], head.time());
      // A cleared record takes as long to fetch as any.
      largest[cache] =
          Math.max(
              largest[cache], op.record == null && bytes != null ? bytes.length : bodyBytes(op));
      head.answer(op, status);
    }
    learn(generations, largest);
    if (head.number() != 0) {
      List<Change> changes = new ArrayList<>(writes.size());
      for (Op op : writes) {
        Change change = op.logged();
        if (change != null) {
          changes.add(change);
        }
      }
      shard.observer.committed(shard.index, head.term(), head.number(), changes);
    }
  }

  private static int bodyBytes(Op op) {
    StoredRecord record = op.record;
    return record == null ? op.body.length : record.bytes().length - record.bodyOffset();
  }

  private void learn(long[] generations, int[] largest) {
    for (List<Op> ops : List.of(writes, leases)) {
      for (Op op : ops) {
        int cache = indexOfCache(op);
        largest[cache] = Math.max(largest[cache], bodyBytes(op));
      }
    }
    for (int i = 0; i < caches.size(); i++) {
      caches.get(i).generation = generations[i];
      caches.get(i).saw(largest[i]);
    }
  }
}
