package io.tieredcache.internal.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.CacheStats.Count;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.CacheAccess.FillOption;
import io.tieredcache.adapter.CacheAccess.PutOutcome;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Draft;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.format.Body;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.runtime.Tokens;
import io.tieredcache.spi.Change.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Stores what an adapter has read from the origin, or written to it, unless the key has changed
 * since the adapter took its {@link Fence}. The futures may complete on an I/O thread.
 */
public final class FencedWriter<K, V> {
  private static final int PUT_ATTEMPTS = 3;

  private final LocalCache<K, V> cache;
  private final Node node;
  private final ChangeOrder order;
  private final WriteSender<K, V> sender;

  public FencedWriter(
      LocalCache<K, V> cache, Node node, ChangeOrder order, WriteSender<K, V> sender) {
    this.cache = cache;
    this.node = node;
    this.order = order;
    this.sender = sender;
  }

  private boolean isUnchanged(CacheKey<K> key, Fence fence) {
    return !node.recentChanges().mayHaveChanged(cache.name, key.text(), fence);
  }

  /** See {@link CacheAccess#putIfUnchanged}. */
  public CompletableFuture<PutOutcome> putIfUnchanged(
      K key, V value, Fence fence, List<K> toInvalidate, Set<String> tags) {
    cache.checkOpen();
    CacheKey<K> mapped = cache.keys.toStore(key);
    Draft<V> draft =
        cache.draftOfLoaded(
            mapped, requireNonNull(value, "value"), cache.hitsOf(mapped), null, () -> tags, fence);
    return putIfUnchanged(mapped, draft, fence, toInvalidate);
  }

  /** Puts a value that has been prepared, and whose tags are fenced. */
  public CompletableFuture<PutOutcome> putIfUnchanged(
      CacheKey<K> mapped, Draft<V> draft, Fence fence, List<K> toInvalidate) {
    if (draft.isNothing()) {
      return completedFuture(PutOutcome.NOT_RECORDED);
    }
    BooleanSupplier unchanged = () -> isUnchanged(mapped, fence) && draft.isCurrent();
    List<Write<K, V>> batch = new ArrayList<>(1 + toInvalidate.size());
    batch.add(Write.storing(cache, mapped, draft, new Condition.Unchanged(unchanged), Kind.PUT));
    toInvalidate.forEach(other -> batch.add(Write.invalidating(cache, cache.keys.of(other))));
    return order.startBlocking(
        WritePath.textsOf(batch), cache.steps, () -> attemptPut(batch, unchanged, PUT_ATTEMPTS));
  }

  /**
   * Redis also refuses the put of a node that is far behind its log, which catches up and retries.
   *
   * @param batch the put, and then any invalidations that go with it
   */
  private CompletableFuture<PutOutcome> attemptPut(
      List<Write<K, V>> batch, BooleanSupplier unchanged, int attempts) {
    if (attempts == 0 || !unchanged.getAsBoolean()) {
      return completedFuture(PutOutcome.NOT_RECORDED);
    }
    return sender
        .reserveAndSend(batch)
        .thenCompose(
            replies -> {
              Reply put = replies.get(0);
              if (replies.stream().anyMatch(Reply::isFailed)) {
                return completedFuture(PutOutcome.NOT_RECORDED);
              }
              if (put.status() != Reply.Status.REFUSED || !unchanged.getAsBoolean()) {
                return completedFuture(outcomeOf(put));
              }
              return catchUpTo(put)
                  .thenComposeAsync(
                      caughtUp -> attemptPut(batch.subList(0, 1), unchanged, attempts - 1),
                      cache.steps);
            });
  }

  private static PutOutcome outcomeOf(Reply put) {
    return switch (put.status()) {
      case DONE -> PutOutcome.STORED;
      case OVERTAKEN -> PutOutcome.INVALIDATED;
      default -> PutOutcome.NOT_RECORDED;
    };
  }

  private CompletableFuture<Boolean> catchUpTo(Reply reply) {
    return node.feed().syncUpTo(reply).handle((synced, failure) -> failure == null);
  }

  /** See {@link EntryAccess#touch}. The version of the entry in L1 serves as its fence. */
  public CompletableFuture<Boolean> touch(K key, Duration timeToLive) {
    cache.checkOpen();
    CacheKey<K> mapped = cache.keys.of(key);
    LocalTier<K, V>.Slot slot = cache.l1.reserve(mapped.instance());
    Entry<V> entry = cache.l1.findValue(mapped.instance());
    if (entry == null) {
      slot.release();
      return completedFuture(false);
    }
    long now = node.now();
    Write<K, V> write = Write.retiming(cache, mapped, entry, timeToLive, now);
    write.useSlot(slot, now);
    return sender
        .send(List.of(write))
        .whenComplete((replies, never) -> slot.release())
        .thenApply(replies -> replies.get(0).isDone());
  }

  /** See {@link CacheAccess#fill}. */
  public CompletableFuture<Boolean> fill(
      K key, @Nullable V value, Fence fence, Set<FillOption> options, Set<String> tags) {
    cache.checkOpen();
    CacheKey<K> mapped = cache.keys.toStore(key);
    Draft<V> draft =
        cache.draftOfLoaded(mapped, value, cache.hitsOf(mapped), null, () -> tags, fence);
    return fill(mapped, draft, fence, options);
  }

  /** Fills with a value that has been prepared, and whose tags are fenced. */
  public CompletableFuture<Boolean> fill(
      CacheKey<K> key, Draft<V> draft, Fence fence, Set<FillOption> options) {
    Fill fill = new Fill(key, draft, fence, options.contains(FillOption.LOCAL_IN_OUTAGE));
    if (fill.isFenced()) {
      return completedFuture(false);
    }
    LocalTier<K, V>.Slot slot = cache.l1.reserve(fill.key.instance());
    boolean overwrite = options.contains(FillOption.OVERWRITE);
    // Only a lease tells whether an answer without a value ends an older copy.
    boolean atOnce = options.contains(FillOption.AFTER_MISS) && !overwrite && !fill.leavesNoValue;
    return (atOnce ? fill.storeAtOnce(slot) : fill.lease(slot, overwrite))
        .whenComplete((stored, failure) -> slot.release())
        .copy();
  }

  /**
   * Stores a value that was loaded without a lease, by taking the lease afterwards. A change that
   * follows the lease ends it. One that precedes the lease is among this node's recent changes,
   * once the node has caught up to the lease. So no change since the fence goes unnoticed.
   */
  private final class Fill {
    private final CacheKey<K> key;
    private final Draft<V> draft;
    private final boolean leavesNoValue;
    private final Fence fence;
    private final boolean localInOutage;

    Fill(CacheKey<K> key, Draft<V> draft, Fence fence, boolean localInOutage) {
      this.key = key;
      this.draft = draft;
      this.leavesNoValue = draft.isNothing() || Body.isAbsence(draft.body());
      this.fence = fence;
      this.localInOutage = localInOutage;
    }

    boolean isFenced() {
      boolean changed = !isUnchanged(key, fence) || !draft.isCurrent();
      if (changed) {
        cache.stats.count(Count.REFUSED_FILLS);
      }
      return changed;
    }

    /** Has L2 search its log for the key instead. If it refuses, the lease finds out why. */
    CompletableFuture<Boolean> storeAtOnce(LocalTier<K, V>.Slot slot) {
      Condition unchanged = new Condition.Unchanged(() -> isUnchanged(key, fence));
      Write<K, V> write = Write.storing(cache, key, draft, unchanged, null);
      write.useSlot(slot, node.now());
      return sender
          .send(List.of(write))
          .thenCompose(
              replies -> {
                Reply put = replies.get(0);
                if (put.status() != Reply.Status.REFUSED) {
                  return completedFuture(!put.isFailed() || (localInOutage && storeInL1(slot)));
                }
                return catchUpTo(put)
                    .thenCompose(
                        caughtUp -> isFenced() ? completedFuture(false) : lease(slot, false));
              });
    }

    CompletableFuture<Boolean> lease(LocalTier<K, V>.Slot slot, boolean overwrite) {
      long sentAt = node.now();
      long margin = overwrite ? Command.GetOrLease.ALWAYS : 0;
      return node.l2()
          .execute(new Command.GetOrLease(cache.name, key.text(), Tokens.next(), margin, false))
          .thenCompose(read -> examine(slot, read, sentAt, overwrite));
    }

    private CompletableFuture<Boolean> examine(
        LocalTier<K, V>.Slot slot, Reply read, long sentAt, boolean overwrite) {
      if (read.isLeased()) {
        return catchUpTo(read)
            .thenCompose(caughtUp -> caughtUp && !isFenced() ? store(slot, read) : release(read));
      }
      if (read.status() == Reply.Status.FULL) {
        return catchUpTo(read).thenApply(caughtUp -> caughtUp && storeInL1(slot));
      }
      if (read.isDone() && !overwrite && !read.isLeasedByOther()) {
        // A fresh record that this node cannot read would keep the key missing until it expires.
        return CompletableFuture.supplyAsync(() -> adopt(slot, read, sentAt), cache.steps)
            .thenCompose(readable -> readable ? completedFuture(false) : lease(slot, true));
      }
      return completedFuture(read.isFailed() && localInOutage && storeInL1(slot));
    }

    /** Spares the next read its round trip. Returns false if the record is unreadable. */
    private boolean adopt(LocalTier<K, V>.Slot slot, Reply read, long sentAt) {
      var found = cache.values.read(key, read, sentAt);
      if (found != null) {
        slot.install(found.entry());
      }
      return found != null;
    }

    private CompletableFuture<Boolean> store(LocalTier<K, V>.Slot slot, Reply read) {
      // Other nodes may hold the older copy that this answer ends, so they must hear of it.
      boolean endsCopy =
          leavesNoValue
              && (requireNonNull(read.record()).hasBody()
                  || cache.l1.findValue(key.instance()) != null);
      Write<K, V> write =
          Write.storing(
              cache,
              key,
              draft,
              new Condition.HoldsLease(read.lease()),
              endsCopy ? Kind.INVALIDATE : null);
      write.useSlot(slot, node.now());
      return sender
          .send(List.of(write))
          .thenApply(replies -> replies.get(0).isDone() && !draft.isNothing());
    }

    private CompletableFuture<Boolean> release(Reply read) {
      return node.l2()
          .execute(new Command.ReleaseLease(cache.name, key.text(), read.lease(), 0))
          .thenApply(released -> false);
    }

    private boolean storeInL1(LocalTier<K, V>.Slot slot) {
      Entry<V> entry = cache.values.entryOf(key, draft, 0, node.now());
      return !isFenced()
          && !node.recentChanges().locks.mayHaveCovered(cache.name, key.text(), entry, fence)
          && slot.replace(entry)
          && !draft.isNothing();
    }
  }
}
