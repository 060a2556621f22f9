package io.tieredcache.internal.write;

import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.StoreException;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.tag.TagStamper;
import io.tieredcache.internal.tag.Tagging;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Sends writes to L2, and has each reply applied to this node before its caller hears of it. */
public final class WriteSender<K, V> {
  private static final int SLICE_WRITES = 2_000;
  private static final int SLICE_BYTES = 2 << 20;

  /**
   * Changes that L2 has answered, or has failed to.
   *
   * @param recorded completes when all of them are durable, in L2 or else on the bus
   */
  public record Sent(CompletableFuture<Void> recorded) {}

  private final LocalCache<K, V> cache;
  private final Node node;
  private final ChangeApplier<K, V> applier;

  public WriteSender(LocalCache<K, V> cache, Node node, ChangeApplier<K, V> applier) {
    this.cache = cache;
    this.node = node;
    this.applier = applier;
  }

  /** Sends changes that must not be lost, in slices. A slice that fails does not stop the rest. */
  CompletableFuture<Sent> sendChanges(List<Write<K, V>> writes) {
    cache.tagger.beforeChanges();
    if (writes.size() == 1) {
      return sendSlice(writes);
    }
    List<CompletableFuture<Void>> recorded = new ArrayList<>();
    return Futures.inTurn(
            slicesOf(writes),
            cache.steps,
            slice -> sendSlice(slice).thenAccept(sent -> recorded.add(sent.recorded())))
        .thenApply(answered -> new Sent(Futures.all(recorded)));
  }

  /** Like {@link #sendChanges}, for a step of a load or an update, which has had its turn. */
  @CanIgnoreReturnValue
  public CompletableFuture<Void> changeNow(List<Write<K, V>> writes) {
    return sendChanges(writes).thenCompose(Sent::recorded);
  }

  private List<List<Write<K, V>>> slicesOf(List<Write<K, V>> writes) {
    List<List<Write<K, V>>> slices = new ArrayList<>();
    int start = 0;
    int bytes = 0;
    for (int end = 1; end <= writes.size(); end++) {
      bytes += writes.get(end - 1).command instanceof Command.Put put ? put.body().length : 0;
      if (end == writes.size() || end - start == SLICE_WRITES || bytes >= SLICE_BYTES) {
        slices.add(writes.subList(start, end));
        start = end;
        bytes = 0;
      }
    }
    return slices;
  }

  private CompletableFuture<Sent> sendSlice(List<Write<K, V>> writes) {
    if (cache.isClosed()) {
      return failedFuture(cache.closedException());
    }
    return reserveAndSend(writes).thenApply(replies -> new Sent(recordFailed(writes, replies)));
  }

  /**
   * Reserves each key first, so that a change which overtakes the reply keeps the value out of L1.
   */
  CompletableFuture<List<Reply>> reserveAndSend(List<Write<K, V>> writes) {
    long now = node.now();
    for (Write<K, V> write : writes) {
      if (write.entryMaker != null) {
        write.beginPut(cache.l1, now);
      }
    }
    return send(writes).whenComplete((replies, never) -> writes.forEach(Write::endPut));
  }

  /** Sends writes whose callers hold their slots, and deal with a failure themselves. */
  public CompletableFuture<List<Reply>> send(List<Write<K, V>> writes) {
    List<Command> commands = new ArrayList<>(writes.size());
    Map<Integer, Tagging> taggings = null;
    for (Write<K, V> write : writes) {
      Tagging tagging = write.draft == null ? null : write.draft.tagging();
      if (tagging != null) {
        taggings = taggings != null ? taggings : new LinkedHashMap<>();
        taggings.put(commands.size(), tagging);
      }
      commands.add(write.command);
    }
    L2.L1Effect effect = (index, reply) -> applier.applyReply(writes.get(index), reply);
    return taggings == null
        ? node.l2().execute(commands, effect)
        : new TagStamper(node.l2(), node.feed()).execute(commands, taggings, effect);
  }

  /** Records on the bus what L2 did not take. */
  private CompletableFuture<Void> recordFailed(List<Write<K, V>> writes, List<Reply> replies) {
    List<Write<K, V>> failed = new ArrayList<>(0);
    StoreException cause = null;
    for (int i = 0; i < writes.size(); i++) {
      if (replies.get(i).isFailed()) {
        failed.add(writes.get(i));
        cause = cause != null ? cause : replies.get(i).failure();
      }
    }
    if (cause == null) {
      return Futures.done();
    }
    if (failed.get(0).needsL2) {
      return failedFuture(cause); // Its caller falls back on one lock of the whole cache.
    }
    CompletableFuture<Void> recorded =
        node.l2()
            .recordElsewhere(failed.stream().map(Write::withoutValue).distinct().toList(), cause);
    // L1 is dropped last, so that a read which then misses knows that L2 is behind for this key.
    failed.forEach(applier::applyUnstored);
    return recorded;
  }
}
