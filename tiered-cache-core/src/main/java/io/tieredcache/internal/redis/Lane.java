package io.tieredcache.internal.redis;

import io.tieredcache.StoreException;
import io.tieredcache.internal.l2.LoggedStore;
import io.tieredcache.internal.l2.Op;
import io.tieredcache.internal.runtime.Futures;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Batches operations without a timer: one is sent at once when nothing is under way, and what
 * arrives meanwhile travels in the next request.
 *
 * <p>One request at a time makes the largest batches, and so costs the least CPU. But each caller
 * then waits up to two round trips. So more may be under way: one for each 0.1 ms that Redis is
 * away, and a few if each is large anyway, and no smaller than the others.
 */
final class Lane {
  private static final int MAX_REQUESTS = 16;
  private static final int MAX_LARGE_REQUESTS = 4;
  private static final long NANOS_PER_REQUEST = 100_000;
  private static final int LARGE_BATCH = 64;
  private static final int MAX_BATCH_BYTES = 256 << 10;
  private static final int MAX_LATE_ATTEMPTS = 3;
  private static final int MAX_QUEUED = 1_000_000;
  private static final long MAX_QUEUED_BYTES = 512 << 20;

  private final Shard shard;
  private final boolean bulky;
  private final Deque<Op> queue = new ArrayDeque<>();
  private final List<Departure> underWay = new ArrayList<>(MAX_REQUESTS);
  private long queuedBytes;
  private int opsUnderWay;

  Lane(Shard shard, boolean bulky) {
    this.shard = shard;
    this.bulky = bulky;
  }

  void submit(List<? extends Op> ops) {
    boolean accepted;
    Departure departure = null;
    synchronized (this) {
      accepted = queue.size() < MAX_QUEUED && queuedBytes < MAX_QUEUED_BYTES;
      if (accepted) {
        ops.forEach(this::enqueue);
        departure = nextDeparture();
      }
    }
    if (!accepted) {
      StoreException overload = new StoreException("too many calls are waiting for Redis", null);
      ops.forEach(op -> op.fail(overload));
    }
    send(departure);
  }

  /** Completes when the requests now under way have been answered. */
  synchronized CompletableFuture<Void> drained() {
    return Futures.all(underWay.stream().map(departure -> departure.answered).toList());
  }

  private void enqueue(Op op) {
    queue.add(op);
    queuedBytes += sizeOf(op);
  }

  private static int sizeOf(Op op) {
    return op.body.length + (op.key == null ? 0 : op.key.length());
  }

  private static final class Departure {
    final List<Op> ops;
    final CompletableFuture<Void> answered = new CompletableFuture<>();

    Departure(List<Op> ops) {
      this.ops = ops;
    }
  }

  private @Nullable Departure nextDeparture() {
    if (queue.isEmpty() || (!underWay.isEmpty() && !isWorthAnotherRequest())) {
      return null;
    }
    List<Op> ops = new ArrayList<>(Math.min(queue.size(), LoggedStore.MAX_BATCH));
    int bytes = 0;
    while (!queue.isEmpty() && ops.size() < LoggedStore.MAX_BATCH && bytes < MAX_BATCH_BYTES) {
      Op op = queue.remove();
      ops.add(op);
      bytes += shard.bytesOf(op);
      queuedBytes -= sizeOf(op);
    }
    opsUnderWay += ops.size();
    Departure departure = new Departure(ops);
    underWay.add(departure);
    return departure;
  }

  private boolean isWorthAnotherRequest() {
    if (underWay.size() < Math.min(MAX_REQUESTS, shard.quickestNanos() / NANOS_PER_REQUEST)) {
      return true;
    }
    return (bulky || queue.size() >= LARGE_BATCH)
        && underWay.size() < MAX_LARGE_REQUESTS
        && queue.size() * underWay.size() >= opsUnderWay;
  }

  private void send(@Nullable Departure departure) {
    if (departure == null) {
      return;
    }
    Batch batch = new Batch(shard, shard.observer.trustedTerm(shard.index), departure.ops);
    batch
        .run(bulky)
        .whenComplete(
            (ignored, failure) -> {
              if (failure == null) {
                arrive(departure, batch);
              } else {
                abort(departure, batch, Futures.unwrap(failure));
              }
            });
  }

  /** Sends the next request first, so that Redis works while the callers are woken. */
  private void arrive(Departure departure, Batch batch) {
    List<Op> finished = new ArrayList<>(departure.ops.size());
    Departure next;
    synchronized (this) {
      leave(departure);
      for (Op op : departure.ops) {
        if (op.status != Op.Status.AGAIN) {
          finished.add(op);
        } else if (!batch.cameLate(op) || ++op.lateAttempts < MAX_LATE_ATTEMPTS) {
          enqueue(op);
        } else {
          op.status = Op.Status.FAILED;
          op.failure = new StoreException("Redis is too slow: requests reach it too late", null);
          finished.add(op);
        }
      }
      next = nextDeparture();
    }
    send(next);
    departure.answered.complete(null);
    finished.forEach(op -> op.onFinish.accept(op));
  }

  /** Fails the queue too: none of its callers should wait out a second deadline. */
  private void abort(Departure departure, Batch batch, Throwable cause) {
    StoreException failure =
        cause instanceof StoreException known ? known : new StoreException(cause.toString(), cause);
    batch.failed(failure);
    List<Op> failed = new ArrayList<>(departure.ops);
    synchronized (this) {
      leave(departure);
      failed.addAll(queue);
      queue.clear();
      queuedBytes = 0;
    }
    departure.answered.complete(null);
    StoreException told =
        new StoreException("Redis is unavailable: " + failure.getMessage(), failure);
    failed.forEach(op -> op.fail(told));
  }

  private void leave(Departure departure) {
    underWay.remove(departure);
    opsUnderWay -= departure.ops.size();
  }
}
