package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.adapter.CacheAccess.FillOption;
import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Op;
import io.tieredcache.internal.runtime.Tokens;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Stores a value that was loaded without a lease. The lease is taken afterwards: a change that
 * follows it ends it, and one that precedes it is among the node's recent changes once the node has
 * caught up to the lease. So no change since the fence goes unnoticed.
 */
final class FencedFill<K, V> {
  private final Engine<K, V> engine;
  private final K key;
  private final String text;
  private final Fence fence;
  private final Set<FillOption> options;
  private final Write<K, V> write;
  private final boolean leavesNoValue;
  private final CompletableFuture<Boolean> stored = new CompletableFuture<>();

  FencedFill(Engine<K, V> engine, K key, @Nullable V value, Fence fence, Set<FillOption> options) {
    this.engine = engine;
    this.text = engine.textOfStorable(key);
    this.key = engine.keys.own(key, text);
    this.fence = fence;
    this.options = options;
    Values.Draft<V> draft = engine.draftOfResult(key, value, engine.hitsOf(key));
    this.write = Write.of(engine, this.key, text, draft);
    this.leavesNoValue = value == null || draft.isNothing();
  }

  CompletableFuture<Boolean> start() {
    if (isFenced()) {
      return completedFuture(false);
    }
    LocalTier<K, V>.Slot slot = engine.local.reserve(key);
    lease(slot, options.contains(FillOption.OVERWRITE) ? Op.ALWAYS : 0);
    return stored.whenComplete((result, failure) -> slot.release());
  }

  private boolean isFenced() {
    boolean changed = engine.hasChangedSince(text, fence);
    if (changed) {
      engine.counters.refusedFills.increment();
    }
    return changed;
  }

  private void lease(LocalTier<K, V>.Slot slot, long margin) {
    Op read = Op.readOrLease(engine.name, text, Tokens.next(), margin);
    engine.shared.execute(
        List.of(read),
        () -> {
          if (read.isLeased() || read.status == Op.Status.FULL) {
            engine
                .shared
                .syncUpTo(read)
                .whenComplete((ignored, failure) -> fill(slot, read, failure == null));
          } else if (read.status == Op.Status.FAILED) {
            stored.complete(options.contains(FillOption.LOCAL_IN_OUTAGE) && storeLocally(slot));
          } else if (read.status == Op.Status.DONE && margin == 0 && !read.isLeasedByOther()) {
            engine.node.steps.execute(() -> overwriteIfUnreadable(slot, read));
          } else {
            stored.complete(false);
          }
        });
  }

  /** A fresh record that this node cannot read would otherwise keep it missing until it expires. */
  private void overwriteIfUnreadable(LocalTier<K, V>.Slot slot, Op read) {
    try {
      if (engine.values.read(key, read, 0) == null) {
        lease(slot, Op.ALWAYS);
      } else {
        stored.complete(false);
      }
    } catch (RuntimeException | Error e) {
      stored.completeExceptionally(e);
    }
  }

  private void fill(LocalTier<K, V>.Slot slot, Op read, boolean caughtUp) {
    if (!read.isLeased()) {
      stored.complete(caughtUp && storeLocally(slot));
    } else if (!caughtUp || isFenced()) {
      engine.shared.execute(
          List.of(Op.release(engine.name, text, read.token, 0)), () -> stored.complete(false));
    } else {
      // Other nodes may hold the older copy that this answer ends, so they must hear of it.
      boolean endsCopy =
          leavesNoValue
              && (requireNonNull(read.record).hasBody() || engine.local.findValue(key) != null);
      Op op = write.op.onlyIf(Op.Condition.LEASE, read.token);
      write.useSlot(slot);
      engine.shared.execute(
          List.of(op.loggedAs(endsCopy ? Change.Kind.INVALIDATE : null)),
          () -> stored.complete(op.status == Op.Status.DONE && write.entry() != null));
    }
  }

  private boolean storeLocally(LocalTier<K, V>.Slot slot) {
    write.useSlot(slot);
    return !isFenced() && slot.replace(write.entry()) && write.entry() != null;
  }
}
