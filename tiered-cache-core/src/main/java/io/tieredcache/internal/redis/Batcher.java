package io.tieredcache.internal.redis;

import com.google.common.collect.Lists;
import io.tieredcache.StoreException;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.PendingCommand;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.redis.Connection.Route;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.spi.Change;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Batches one shard's commands without a timer: one is sent at once when nothing is under way, and
 * what arrives meanwhile travels in the next request.
 *
 * <p>One request at a time makes the largest batches, and so costs the least CPU. But a caller then
 * waits up to two round trips, which matters if Redis is far. So one more may be under way for each
 * 0.3 ms of distance. A few more may go if waiting would not make them any larger.
 */
final class Batcher {
  private static final int MAX_REQUESTS = 16;
  private static final int MAX_FULL_REQUESTS = 4;
  private static final long NANOS_PER_REQUEST = 300_000;
  private static final int MAX_BATCH_BYTES = 256 << 10;
  private static final int MAX_LATE_ATTEMPTS = 3;
  private static final int MAX_QUEUED = 1_000_000;
  private static final long MAX_QUEUED_BYTES = 512 << 20;

  private final Shard shard;
  private final Route route;
  private final Store.Observer observer;
  private final Deque<PendingCommand> queue = new ArrayDeque<>();
  private final List<InFlightBatch> underWay = new ArrayList<>(MAX_REQUESTS);
  private long queuedBytes;

  Batcher(Shard shard, Route route, Store.Observer observer) {
    this.shard = shard;
    this.route = route;
    this.observer = observer;
  }

  void submit(List<? extends PendingCommand> commands) {
    boolean accepted;
    InFlightBatch batch = null;
    synchronized (this) {
      accepted = queue.size() < MAX_QUEUED && queuedBytes < MAX_QUEUED_BYTES;
      if (accepted) {
        commands.forEach(this::enqueue);
        batch = nextBatch();
      }
    }
    if (!accepted) {
      StoreException overload = new StoreException("too many calls are waiting for Redis", null);
      PendingCommand.failAll(commands, overload);
    }
    send(batch);
  }

  /** Completes when the requests now under way have been answered. */
  synchronized CompletableFuture<Void> drained() {
    return Futures.all(underWay.stream().map(batch -> batch.answered).toList());
  }

  private void enqueue(PendingCommand pending) {
    queue.add(pending);
    queuedBytes += sizeOf(pending);
  }

  private static int sizeOf(PendingCommand pending) {
    String key = pending.command().key();
    return (key == null ? 0 : key.length())
        + (pending.command() instanceof Command.Put put ? put.body().length : 0);
  }

  /** A request that is under way. Its future also makes it equal only to itself. */
  private record InFlightBatch(CompletableFuture<Void> answered, List<PendingCommand> commands) {}

  private @Nullable InFlightBatch nextBatch() {
    if (queue.isEmpty() || (!underWay.isEmpty() && !isWorthAnotherRequest())) {
      return null;
    }
    List<PendingCommand> commands = new ArrayList<>(Math.min(queue.size(), Store.MAX_BATCH));
    int bytes = 0;
    while (!queue.isEmpty() && commands.size() < Store.MAX_BATCH && bytes < MAX_BATCH_BYTES) {
      PendingCommand pending = queue.remove();
      commands.add(pending);
      bytes += shard.bytesOf(pending.command());
      queuedBytes -= sizeOf(pending);
    }

    InFlightBatch batch = new InFlightBatch(new CompletableFuture<>(), commands);
    underWay.add(batch);
    return batch;
  }

  private boolean isWorthAnotherRequest() {
    long forDistance =
        Math.min(MAX_REQUESTS, 1 + shard.serverClock.quickestNanos() / NANOS_PER_REQUEST);
    long bytes = (long) queue.size() * shard.bytesOf(queue.element().command());
    boolean isFull = queue.size() >= Store.MAX_BATCH || bytes >= MAX_BATCH_BYTES;
    return underWay.size() < Math.max(forDistance, isFull ? MAX_FULL_REQUESTS : 1);
  }

  private void send(@Nullable InFlightBatch inFlight) {
    if (inFlight == null) {
      return;
    }
    List<Command> commands = Lists.transform(inFlight.commands, PendingCommand::command);
    try {
      Batch batch =
          new Batch(
              shard,
              observer.trustedTerm(shard.index),
              observer,
              commands,
              index -> inFlight.commands.get(index) instanceof Resend);
      batch
          .run(route)
          .whenComplete(
              (result, failure) -> {
                if (failure == null) {
                  conclude(inFlight, result);
                } else {
                  batch.failed();
                  abort(inFlight, Futures.unwrap(failure), !batch.isUploading());
                }
              });
    } catch (RuntimeException | Error e) {
      abort(inFlight, e, true);
    }
  }

  private void conclude(InFlightBatch batch, Batch.Result result) {
    List<PendingCommand> answered = new ArrayList<>(batch.commands);

    List<Change> changes = new ArrayList<>();
    for (int i = 0; i < answered.size(); i++) {
      Reply reply = result.replies().get(i);
      if (reply.logged() != null) {
        changes.add(reply.logged());
      }
      if (reply.status() == Reply.Status.AGAIN) {
        answered.set(i, new Resend(answered.get(i), result.cameLate()));
      }
    }
    PendingCommand.settle(
        answered,
        result.replies(),
        () -> {
          if (result.number() != 0) {
            observer.committed(
                shard.index, result.term(), result.number(), changes, result.othersWereTold());
          }
        });
    // The callers are woken first, so that those who come straight back travel in the next batch.
    InFlightBatch next;
    synchronized (this) {
      underWay.remove(batch);
      next = nextBatch();
    }
    send(next);
    batch.answered.complete(null);
  }

  /** Stands in for a command that Redis wants again, and counts how often it came too late. */
  private final class Resend implements PendingCommand {
    private final PendingCommand original;
    private final int lateAttempts;

    Resend(PendingCommand pending, boolean cameLate) {
      original = pending instanceof Resend earlier ? earlier.original : pending;
      lateAttempts =
          (pending instanceof Resend earlier ? earlier.lateAttempts : 0) + (cameLate ? 1 : 0);
    }

    @Override
    public Command command() {
      return original.command();
    }

    @Override
    public void applyToL1(Reply reply) {
      original.applyToL1(reply);
    }

    @Override
    public void complete(Reply reply) {
      if (reply.status() != Reply.Status.AGAIN) {
        original.complete(reply);
      } else if (lateAttempts < MAX_LATE_ATTEMPTS) {
        submit(List.of(this));
      } else {
        original.complete(
            Reply.failed(
                new StoreException("Redis is too slow: requests reach it too late", null)));
      }
    }
  }

  /** Fails the queue too: none of its callers should wait out a second deadline. */
  private void abort(InFlightBatch inFlight, Throwable cause, boolean isOutage) {
    StoreException failure =
        cause instanceof StoreException known ? known : new StoreException(cause.toString(), cause);
    if (isOutage) {
      shard.serverClock.forgetDistance();
      observer.failed(shard.index, failure);
    }
    List<PendingCommand> failed = new ArrayList<>(inFlight.commands);
    synchronized (this) {
      underWay.remove(inFlight);
      failed.addAll(queue);
      queue.clear();
      queuedBytes = 0;
    }
    inFlight.answered.complete(null);
    PendingCommand.failAll(
        failed, new StoreException("Redis is unavailable: " + Text.reasonOf(failure), failure));
  }
}
