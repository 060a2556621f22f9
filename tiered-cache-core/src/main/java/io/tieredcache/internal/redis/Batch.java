package io.tieredcache.internal.redis;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.format.KeyLayout;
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
 * Commands that travel together. Reads that ask for no lease are one plain {@code MGET}, and {@code
 * batch.lua} runs the rest. Its reply also tells which of the records from the {@code MGET} count.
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

  final long trustedTerm;
  final List<Item> writes = new ArrayList<>();
  final List<Item> leases = new ArrayList<>();
  final List<Item> gets = new ArrayList<>();

  /** The caches that the commands name. Scripts know them by their place here. */
  final List<CacheState> caches = new ArrayList<>(1);

  /** How many of the first caches the changes concern. */
  final int changedCaches;

  private final Shard shard;

  /** Taken before any command is asked whether its key is unchanged. */
  private final Place applied;

  private final Reply[] replies;

  private volatile boolean uploading;

  Batch(Shard shard, long trustedTerm, Place applied, List<Command> commands) {
    this.shard = shard;
    this.trustedTerm = trustedTerm;
    this.applied = applied;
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

  @CanIgnoreReturnValue
  private int indexOfCache(Command command) {
    for (int index = caches.size() - 1; index >= 0; index--) {
      if (caches.get(index).name.equals(command.cache())) {
        return index;
      }
    }
    caches.add(shard.stateOf(command.cache()));
    return caches.size() - 1;
  }

  /** Returns the number up to which the key is unchanged, or the maximum if it is not. */
  long unchangedUpTo(Condition.Unchanged fence) {
    return applied.term() == trustedTerm && fence.asFarAsApplied().getAsBoolean()
        ? applied.number()
        : Uint48.MAX;
  }

  CompletableFuture<Result> run(Route route) {
    BatchScript script = new BatchScript(this, shard);
    long uploadBytes = 0;
    for (Request.Upload upload : script.uploads) {
      uploadBytes += upload.body().length;
    }
    if (uploadBytes < SLOW_UPLOAD_BYTES) {
      return runScript(script, script.uploads, route);
    }
    uploading = true;
    return shard
        .upload(script.uploads)
        .thenCompose(
            uploaded -> {
              uploading = false;
              return runScript(script, List.of(), route);
            });
  }

  /** Returns whether its uploads are still on their way, whose failure says little about Redis. */
  boolean isUploading() {
    return uploading;
  }

  /** Learns from a failure, of which a reply with unexpectedly large records may be the cause. */
  void failed() {
    if (gets.size() > FEW_GETS) {
      caches.forEach(CacheState::beCautious);
    }
  }

  private CompletableFuture<Result> runScript(
      BatchScript script, List<Request.Upload> uploads, Route route) {
    long notAfter = shard.serverClock.earliestMillis() + shard.timeoutMillis();
    Request request = script.forCalls(notAfter);
    request.uploads.addAll(uploads);
    gets.forEach(item -> request.gets.add(item.name()));
    return shard
        .send(request, route)
        .thenApply(
            response -> {
              BatchScript.Outcome outcome = script.decode(response.parts());
              Moment moment = outcome.moment();
              answerGets(response.records(), moment, outcome.generations());
              return new Result(
                  Arrays.asList(replies),
                  moment.term(),
                  outcome.number(),
                  moment.time() > notAfter);
            });
  }

  void answer(Item item, Status status, @Nullable StoredRecord record, Moment moment) {
    replies[item.index()] = Reply.to(item.command(), status, record, moment);
  }

  /** Also learns the caches' generations and the sizes of their records. */
  private void answerGets(
      @Nullable List<byte @Nullable []> records, Moment moment, long[] generations) {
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
  }
}
