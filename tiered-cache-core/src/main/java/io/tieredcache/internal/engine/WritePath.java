package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.CallOptions;
import io.tieredcache.StoreException;
import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.l2.Op;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Changes that read nothing first, top to bottom: prepare all, wait for this node's earlier changes
 * of their keys, send them in slices, and record on the bus what the shared tier did not take. The
 * futures may complete on an I/O thread.
 */
final class WritePath<K, V> {
  private static final int SLICE_WRITES = 2_000;
  private static final int SLICE_BYTES = 2 << 20;
  private static final int FENCED_ATTEMPTS = 3;

  private final Engine<K, V> engine;

  /** Whether callers may make their next change before this one has ended. */
  private final boolean async;

  WritePath(Engine<K, V> engine, boolean async) {
    this.engine = engine;
    this.async = async;
  }

  CompletableFuture<Void> put(K key, V value, CallOptions options) {
    Write<K, V> write;
    try {
      write = preparePut(key, value, options);
    } catch (RuntimeException e) {
      return refuse(Collections.singleton(key), e);
    }
    return submit(List.of(write));
  }

  CompletableFuture<Void> putAll(Map<? extends K, ? extends V> entries) {
    List<Write<K, V>> writes = new ArrayList<>(entries.size());
    try {
      entries.forEach((key, value) -> writes.add(preparePut(key, value, CallOptions.defaults())));
    } catch (RuntimeException e) {
      return refuse(entries.keySet(), e);
    }
    return submit(writes);
  }

  /** The origin has the new values already, so the old ones must go even so. */
  private CompletableFuture<Void> refuse(Iterable<? extends K> keys, RuntimeException refusal) {
    List<Write<K, V>> writes = new ArrayList<>();
    prepareEach(Kind.INVALIDATE, keys, 0, 0, writes);
    return Futures.failAfter(submit(writes), refusal);
  }

  /** Tells whether the value was stored. If not, the outcome is unknown or nothing has changed. */
  CompletableFuture<Boolean> putIfUnchanged(K key, V value, Fence fence, List<K> toInvalidate) {
    engine.checkOpen();
    String text = engine.textOfStorable(key);
    Values.Draft<V> draft = engine.draftOfResult(key, requireNonNull(value), engine.hitsOf(key));
    if (draft.isNothing()) {
      return completedFuture(false);
    }
    Write<K, V> write = Write.of(engine, engine.keys.own(key, text), text, draft);
    write.op.loggedAs(Kind.PUT).onlyIfUnchanged(() -> !engine.hasChangedSince(text, fence));
    List<Write<K, V>> writes = new ArrayList<>(1 + toInvalidate.size());
    writes.add(write);
    prepareEach(Kind.INVALIDATE, toInvalidate, 0, 0, writes);
    return engine.afterEarlierChanges(
        Lists.transform(writes, each -> requireNonNull(each.op.key)),
        engine.node.steps,
        () -> sendIfUnchanged(writes, FENCED_ATTEMPTS));
  }

  /**
   * Redis also refuses a node that is far behind its log, so this one catches up and retries.
   *
   * @param writes the put, and then any invalidations that go with it
   */
  private CompletableFuture<Boolean> sendIfUnchanged(List<Write<K, V>> writes, int attempts) {
    Write<K, V> write = writes.get(0);
    Op op = write.op;
    if (attempts == 0 || !op.isUnchanged.getAsBoolean()) {
      return completedFuture(false);
    }
    CompletableFuture<Boolean> stored = new CompletableFuture<>();
    writes.forEach(Write::reserve);
    engine.shared.execute(
        writes.stream().map(each -> each.op).toList(),
        () -> {
          writes.forEach(Write::release);
          if (writes.stream().anyMatch(each -> each.op.status == Op.Status.FAILED)) {
            stored.complete(false);
          } else if (op.status == Op.Status.REFUSED && op.isUnchanged.getAsBoolean()) {
            Futures.forward(
                engine
                    .shared
                    .syncUpTo(op)
                    .handle((synced, failure) -> null)
                    .thenComposeAsync(
                        synced -> sendIfUnchanged(List.of(write), attempts - 1), engine.node.steps),
                stored);
          } else {
            stored.complete(op.status == Op.Status.DONE);
          }
        });
    return stored;
  }

  private Write<K, V> preparePut(K key, V value, CallOptions options) {
    requireNonNull(value, "value");
    String text = engine.textOfStorable(key);
    Values.Draft<V> draft =
        engine.values.draft(key, value, engine.hitsOf(key), options.lifetime().orElse(null));
    Write<K, V> write = Write.of(engine, engine.keys.own(key, text), text, draft);
    write.op.loggedAs(draft.isNothing() ? Kind.INVALIDATE : Kind.PUT);
    return write;
  }

  CompletableFuture<Void> invalidate(Iterable<? extends K> keys) {
    return change(Kind.INVALIDATE, keys, 0, 0);
  }

  /** Invalidates as a step of a load or an update, which must not wait for its turn again. */
  @CanIgnoreReturnValue
  CompletableFuture<Void> invalidateNow(List<K> keys) {
    List<Write<K, V>> writes = new ArrayList<>();
    prepareEach(Kind.INVALIDATE, keys, 0, 0, writes);
    return sendInSlices(writes).thenCompose(recorded -> recorded);
  }

  CompletableFuture<Void> expire(K key) {
    return change(engine.lifetimes.kept == 0 ? Kind.INVALIDATE : Kind.EXPIRE, List.of(key), 0, 0);
  }

  CompletableFuture<Void> change(Kind kind, Iterable<? extends K> keys, long owner, long hold) {
    List<Write<K, V>> writes = new ArrayList<>();
    RuntimeException refusal = prepareEach(kind, keys, owner, hold, writes);
    return refusal == null ? submit(writes) : Futures.failAfter(submit(writes), refusal);
  }

  /** Adds a write for each key that has a text, and returns why the first other key has none. */
  @CanIgnoreReturnValue
  private @Nullable RuntimeException prepareEach(
      Kind kind, Iterable<? extends K> keys, long owner, long hold, List<Write<K, V>> writes) {
    RuntimeException refusal = null;
    for (K key : keys) {
      try {
        String text = engine.textOf(key);
        Change change = new Change(kind, engine.name, text, owner, hold);
        writes.add(Write.of(engine, engine.keys.own(key, text), change));
      } catch (RuntimeException e) {
        refusal = refusal == null ? e : refusal;
      }
    }
    return refusal;
  }

  @CanIgnoreReturnValue
  CompletableFuture<Void> changeAll(Kind kind, long owner, long hold) {
    List<Write<K, V>> writes = new ArrayList<>();
    for (int shard = 0; shard < engine.shared.shards(); shard++) {
      Write<K, V> write = Write.of(engine, null, new Change(kind, engine.name, null, owner, hold));
      write.op.shard = shard;
      writes.add(write);
    }
    return submit(null, writes);
  }

  private CompletableFuture<Void> submit(List<Write<K, V>> writes) {
    List<String> texts = Lists.transform(writes, write -> requireNonNull(write.op.key));
    return writes.isEmpty() ? Futures.done() : submit(texts, writes);
  }

  /**
   * Sends writes in their turn. The next change waits for Redis's answer, but not for the bus.
   *
   * @param texts the keys, or null for the whole cache
   */
  private CompletableFuture<Void> submit(@Nullable List<String> texts, List<Write<K, V>> writes) {
    engine.checkOpen();
    Supplier<CompletableFuture<CompletableFuture<Void>>> send = () -> sendInSlices(writes);
    // If too many wait, only a clear behind them all can keep them from outliving this change.
    Runnable onOverflow = texts == null ? () -> {} : () -> changeAll(Kind.INVALIDATE, 0, 0);
    return (async
            ? engine.order.enter(texts, engine.node.steps, send, onOverflow)
            : engine.afterEarlierChanges(texts, engine.node.steps, send))
        .thenCompose(recorded -> recorded);
  }

  /** Like {@link #send}. After a slice has failed, the rest must still leave L1 and be recorded. */
  private CompletableFuture<CompletableFuture<Void>> sendInSlices(List<Write<K, V>> writes) {
    if (writes.size() == 1) {
      return send(writes);
    }
    List<List<Write<K, V>>> slices = new ArrayList<>();
    for (int start = 0, end = 0; start < writes.size(); start = end) {
      for (int bytes = 0;
          end < writes.size() && end - start < SLICE_WRITES && bytes < SLICE_BYTES; ) {
        bytes += writes.get(end++).op.body.length;
      }
      slices.add(writes.subList(start, end));
    }
    List<CompletableFuture<Void>> recorded = new ArrayList<>();
    return Futures.inTurn(slices, engine.node.steps, slice -> send(slice).thenAccept(recorded::add))
        .thenApply(answered -> Futures.all(recorded));
  }

  /**
   * Completes when the shared tier has answered or failed. Its result completes when all writes are
   * recorded, there or on the bus.
   */
  private CompletableFuture<CompletableFuture<Void>> send(List<Write<K, V>> writes) {
    if (engine.isClosed()) {
      return failedFuture(engine.closedException());
    }
    List<Op> ops = new ArrayList<>(writes.size());
    for (Write<K, V> write : writes) {
      write.reserve();
      ops.add(write.op);
    }
    CompletableFuture<CompletableFuture<Void>> answered = new CompletableFuture<>();
    engine.shared.execute(ops, () -> answered.complete(settle(writes)));
    return answered;
  }

  private CompletableFuture<Void> settle(List<Write<K, V>> writes) {
    List<Write<K, V>> failed = null;
    for (Write<K, V> write : writes) {
      write.release();
      if (write.op.status == Op.Status.FAILED) {
        failed = failed == null ? new ArrayList<>() : failed;
        failed.add(write);
      }
    }
    return failed == null ? Futures.done() : recordElsewhere(failed);
  }

  /** L1 is dropped last: from then on, reads of these keys know that the shared tier is behind. */
  private CompletableFuture<Void> recordElsewhere(List<Write<K, V>> failed) {
    Op first = failed.get(0).op;
    StoreException cause = requireNonNull(first.failure);
    if (first.type == Op.Type.LOCK && first.key != null) {
      return failedFuture(cause);
    }
    CompletableFuture<Void> recorded =
        engine.shared.recordElsewhere(
            failed.stream().map(Write::withoutValue).distinct().toList(), cause);
    failed.forEach(write -> write.apply(write.withoutValue(), false));
    return recorded;
  }
}
