package io.tieredcache.internal.redis;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.format.KeyLayout;
import io.tieredcache.internal.format.ShardHead;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.Reply.Moment;
import io.tieredcache.internal.l2.Reply.Status;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.redis.Connection.Route;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Commands that travel together. Reads are plain commands: one {@code MGET}, after a {@code SET NX}
 * for each that wants the lease on a missing key. The shard's head then tells which of those
 * records count. {@code batch.lua} runs the writes, and the leases that are not so simple.
 */
final class Batch {
  static final long KNOWN_CHANGE = Uint48.MAX;
  private static final long OTHER_TERM = Uint48.MAX - 1;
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
   * @param othersWereTold whether Redis has sent the changes to another node
   * @param cameLate whether it reached Redis after its callers may have given up
   */
  record Result(
      List<Reply> replies, long term, long number, boolean othersWereTold, boolean cameLate) {}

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

  private final Place newestKnown;

  private final Reply[] replies;

  private volatile boolean uploading;

  /** The place of the tags' cache in {@link #caches}, or -1 if the reads bring no tokens along. */
  private final int tagCache;

  /** The predicate tells by its index whether a command has been sent before. */
  Batch(
      Shard shard,
      long trustedTerm,
      Store.Observer observer,
      List<Command> commands,
      IntPredicate isResent) {
    this.shard = shard;
    this.trustedTerm = trustedTerm;
    applied = observer.place(shard.index);
    newestKnown = observer.newestKnown(shard.index);
    replies = new Reply[commands.size()];
    for (Command command : commands) {
      if (command.loggedAs() != null) {
        indexOfCache(command.cache());
      }
    }
    changedCaches = caches.size();
    for (int index = 0; index < commands.size(); index++) {
      Command command = commands.get(index);
      int cache = indexOfCache(command.cache());
      Item item =
          new Item(
              command, index, cache, KeyLayout.recordKey(caches.get(cache).key, command.key()));
      if (command instanceof Command.GetOrLease read) {
        boolean isSimple =
            read.marginMillis() >= 0 && !shard.hasLocks && caches.get(cache).generation != 0;
        (isSimple && !isResent.test(index) ? gets : leases).add(item);
      } else if (command instanceof Command.ClaimToken) {
        leases.add(item);
      } else {
        (command instanceof Command.Get ? gets : writes).add(item);
      }
    }
    tagCache = wantsTokens(observer) ? indexOfCache(L2.TAG_CACHE) : -1;
  }

  private boolean wantsTokens(Store.Observer observer) {
    if (gets.isEmpty() && leases.isEmpty()) {
      return false;
    }
    for (CacheState cache : caches) {
      if (observer.wantsTokens(shard.index, cache.name)) {
        return shard.tokenQuery.isAllowed();
      }
    }
    return false;
  }

  @CanIgnoreReturnValue
  private int indexOfCache(String name) {
    for (int index = caches.size() - 1; index >= 0; index--) {
      if (caches.get(index).name.equals(name)) {
        return index;
      }
    }
    caches.add(shard.stateOf(name));
    return caches.size() - 1;
  }

  /** Returns the number up to which the key is unchanged, or one beyond any log. */
  long unchangedUpTo(Condition.Unchanged fence) {
    if (!fence.asFarAsApplied().getAsBoolean()) {
      return KNOWN_CHANGE;
    }
    return applied.term() == trustedTerm ? applied.number() : OTHER_TERM;
  }

  CompletableFuture<Result> run(Route route) {
    if (writes.isEmpty() && leases.isEmpty() && shard.serverClock.isPrecise()) {
      return runWithoutScript(route);
    }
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

  private CompletableFuture<Result> runWithoutScript(Route route) {
    List<byte[]> fields = new ArrayList<>(caches.size());
    caches.forEach(cache -> fields.add(cache.generationField));
    Request request = new Request(Script.CONFIRM, shard.stateKey);
    request.headQuery = new Request.HeadQuery(fields, newestKnown);
    addGets(request);
    // The latest possible time keeps an entry in L1 from outliving its record.
    long time = shard.serverClock.latestMillis();
    return shard
        .sendPlain(request, route)
        .thenApply(
            response -> {
              ShardHead head = requireNonNull(ShardHead.parse(response.parts().get(0)));
              long[] generations = new long[caches.size()];
              for (int cache = 0; cache < generations.length; cache++) {
                byte[] own = response.parts().get(1 + cache);
                generations[cache] = own == null ? head.epoch() : Uint48.read(own, 0);
              }
              Moment moment = new Moment(shard.index, time, head.term(), head.latest());
              answerGets(response.records(), moment, generations, head.hasLocks());
              addTokens(response, moment, generations);
              return new Result(Arrays.asList(replies), head.term(), 0, false, false);
            });
  }

  private CompletableFuture<Result> runScript(
      BatchScript script, List<Request.Upload> uploads, Route route) {
    long notAfter = shard.serverClock.earliestMillis() + shard.timeoutMillis();
    // Messages come before the reply, so a node that has heard each so far lacks nothing.
    boolean mayLack = !shard.channel.isHeard || !applied.equals(newestKnown);
    Request request =
        script.forCalls(
            notAfter, mayLack && applied.term() == trustedTerm ? applied.number() : Uint48.MAX);
    request.uploads.addAll(uploads);
    addGets(request);
    return shard
        .send(request, route)
        .thenApply(
            response -> {
              BatchScript.Outcome outcome = script.decode(response.parts());
              Moment moment = outcome.moment();
              long number = applied.number();
              for (byte[] entry : outcome.carried()) {
                shard.log.deliver(moment.term(), ++number, entry);
              }
              answerGets(response.records(), moment, outcome.generations(), outcome.hasLocks());
              addTokens(response, moment, outcome.generations());
              // One of the receivers may be this node.
              return new Result(
                  Arrays.asList(replies),
                  moment.term(),
                  outcome.number(),
                  outcome.receivers() > 1,
                  moment.time() > notAfter);
            });
  }

  private void addTokens(Request.Response response, Moment moment, long[] generations) {
    if (tagCache >= 0) {
      Map<String, Long> tokens =
          shard.tokenQuery.tokensOf(response.tokens(), generations[tagCache], moment.time());
      Arrays.setAll(replies, index -> replies[index].withTokens(tokens));
    }
  }

  private void addGets(Request request) {
    if (tagCache >= 0) {
      List<byte[]> read = new ArrayList<>(gets.size() + leases.size());
      gets.forEach(item -> read.add(item.name()));
      leases.forEach(item -> read.add(item.name()));
      request.tokenQuery = () -> shard.tokenQuery.command(read, caches.get(tagCache));
    }
    long leasedUntil = shard.serverClock.earliestMillis() + Command.LEASE_MILLIS;
    for (Item item : gets) {
      request.gets.add(item.name());
      if (item.command() instanceof Command.GetOrLease read) {
        long generation = caches.get(item.cache()).generation;
        request.leases.add(
            new Request.Lease(
                item.name(), StoredRecord.formatLease(generation, read.lease(), leasedUntil)));
      }
    }
  }

  /** Returns whether plain commands have given a read its answer. If not, the script must. */
  private static boolean isSettled(
      Command command, @Nullable StoredRecord record, long now, boolean hasLocks) {
    if (!(command instanceof Command.GetOrLease read)) {
      return true;
    }
    return record != null
        && !read.mayLease(record, now)
        && !(hasLocks && record.leaseToken() == read.lease());
  }

  void answer(Item item, Status status, @Nullable StoredRecord record, Moment moment) {
    replies[item.index()] = Reply.to(item.command(), status, record, moment);
  }

  /** Also learns the caches' generations and the sizes of their records. */
  private void answerGets(
      @Nullable List<byte @Nullable []> records,
      Moment moment,
      long[] generations,
      boolean hasLocks) {
    shard.hasLocks = hasLocks;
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
      boolean again =
          status == Status.DONE && !isSettled(item.command(), record, moment.time(), hasLocks);
      answer(item, again ? Status.AGAIN : status, record, moment);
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
