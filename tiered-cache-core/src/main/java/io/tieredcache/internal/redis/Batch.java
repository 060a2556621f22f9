package io.tieredcache.internal.redis;

import io.tieredcache.StoreException;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.Reply.Moment;
import io.tieredcache.internal.l2.Reply.Status;
import io.tieredcache.internal.redis.Connection.Route;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Commands that travel together. The {@linkplain QuickScript quick script} runs them if it can, and
 * else the {@linkplain BatchScript general one}. Either way, reads that ask for no lease are one
 * plain {@code MGET}, and the script's reply tells which of those records count.
 */
final class Batch {
  private static final int FEW_GETS = 16;

  /** From this size on, uploads may take longer than a request may, so they travel ahead. */
  private static final int SLOW_UPLOAD_BYTES = 256 << 10;

  /**
   * A command, with its place in the batch, its cache's place in {@link #caches}, and its Redis
   * key.
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Item(Command command, int index, int cache, byte[] name) {}

  /**
   * What Redis made of a batch.
   *
   * @param number the number of the batch's changes, or 0 if it made none
   * @param cameLate whether it reached Redis after its callers may have given up
   */
  record Result(List<Reply> replies, long term, long number, boolean cameLate) {}

  final Shard shard;
  final long trustedTerm;
  final List<Item> writes = new ArrayList<>();
  final List<Item> leases = new ArrayList<>();
  final List<Item> gets = new ArrayList<>();

  /** The caches that the commands name. Scripts know them by their place here. */
  final List<CacheFacts> caches = new ArrayList<>(1);

  /** How many of the first caches the changes concern. */
  final int changedCaches;

  /** Taken before any command is asked whether its key is unchanged. */
  private final Place applied;

  private final Reply[] replies;
  private volatile long notAfter = Long.MAX_VALUE;
  private volatile boolean uploading;

  Batch(Shard shard, long trustedTerm, List<Command> commands) {
    this.shard = shard;
    this.trustedTerm = trustedTerm;
    applied = shard.observer.place(shard.index);
    replies = new Reply[commands.size()];
    for (Command command : commands) {
      if (command.loggedAs() != null) {
        indexOfCache(command);
      }
    }
    changedCaches = caches.size();
    for (int index = 0; index < commands.size(); index++) {
      Command command = commands.get(index);
      int cache = indexOfCache(command);
      Item item =
          new Item(
              command, index, cache, KeyLayout.recordKey(caches.get(cache).key, command.key()));
      (command instanceof Command.Get
              ? gets
              : command instanceof Command.GetOrLease ? leases : writes)
          .add(item);
    }
  }

  @com.google.errorprone.annotations.CanIgnoreReturnValue
  private int indexOfCache(Command command) {
    for (int index = caches.size() - 1; index >= 0; index--) {
      if (caches.get(index).name.equals(command.cache())) {
        return index;
      }
    }
    caches.add(shard.factsOf(command.cache()));
    return caches.size() - 1;
  }

  /** Returns the number up to which the key is unchanged, or the maximum if it is not. */
  long unchangedUpTo(Condition.Unchanged fence) {
    return applied.term() == trustedTerm && fence.asFarAsApplied().getAsBoolean()
        ? applied.number()
        : Uint48.MAX;
  }

  CompletableFuture<Result> run(boolean bulky) {
    try {
      return runQuickly(bulky);
    } catch (RuntimeException | Error e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** Reports a failure. A reply with large records may have been its cause. */
  void failed(StoreException failure) {
    // An upload says little about Redis, which the polls judge meanwhile.
    if (!uploading) {
      shard.failed(failure);
    }
    if (gets.size() > FEW_GETS) {
      caches.forEach(CacheFacts::beCautious);
    }
  }

  private CompletableFuture<Result> runQuickly(boolean bulky) {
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
              Moment moment = momentOf(reply);
              quick.answer(moment);
              return CompletableFuture.completedFuture(conclude(reply, moment, quick.generations));
            });
  }

  private CompletableFuture<Result> runInGeneral(boolean bulky) {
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

  private CompletableFuture<Result> runScript(
      BatchScript script, List<Request.Upload> uploads, boolean bulky) {
    notAfter = shard.serverTime() + shard.timeoutMillis();
    Request request = script.forCalls(notAfter);
    request.uploads.addAll(uploads);
    return send(request, bulky)
        .thenApply(
            reply -> {
              Moment moment = momentOf(reply);
              return conclude(reply, moment, script.answer(reply, moment));
            });
  }

  private CompletableFuture<Request.Reply> send(Request request, boolean bulky) {
    gets.forEach(item -> request.peeks.add(item.name()));
    for (Item item : writes) {
      request.overwrites |= item.command() instanceof Command.Put put && !put.needsTrust();
    }
    return shard.send(request, bulky ? Route.BULK : Route.QUICK);
  }

  private Moment momentOf(Request.Reply reply) {
    byte[] head = reply.parts().get(0);
    return new Moment(
        shard.index, Uint48.read(head, 0), Uint48.read(head, 6), Uint48.read(head, 12));
  }

  void answer(Item item, Status status, @Nullable StoredRecord record, Moment moment) {
    replies[item.index()] = Reply.to(item.command(), status, record, moment);
  }

  private Result conclude(Request.Reply reply, Moment moment, long[] generations) {
    List<byte @Nullable []> records = reply.peeked();
    int[] largest = new int[caches.size()];
    Status status =
        moment.term() != trustedTerm
            ? Status.UNTRUSTED
            : records == null ? Status.AGAIN : Status.DONE;
    for (int i = 0; i < gets.size(); i++) {
      Item item = gets.get(i);
      byte[] bytes = records != null && status == Status.DONE ? records.get(i) : null;
      StoredRecord record =
          bytes == null
              ? null
              : StoredRecord.peeked(bytes, generations[item.cache()], moment.time());
      answer(item, status, record, moment);
      if (record == null && bytes != null) {
        // A cleared record takes as long to fetch as any.
        largest[item.cache()] = Math.max(largest[item.cache()], bytes.length);
      }
    }
    for (List<Item> items : List.of(writes, leases, gets)) {
      for (Item item : items) {
        StoredRecord record = replies[item.index()].record();
        int size = record == null ? 0 : record.bytes().length - record.bodyOffset();
        largest[item.cache()] = Math.max(largest[item.cache()], size);
      }
    }
    for (int i = 0; i < caches.size(); i++) {
      caches.get(i).generation = generations[i];
      caches.get(i).saw(largest[i]);
    }
    long number = Uint48.read(reply.parts().get(0), 18);
    return new Result(Arrays.asList(replies), moment.term(), number, moment.time() > notAfter);
  }
}
