package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.tieredcache.StoreException;
import io.tieredcache.internal.store.Op;
import io.tieredcache.internal.util.Futures;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Changes that read nothing first, top to bottom: prepare all, send them in slices, and record on
 * the bus what the shared tier did not take. The futures may complete on an I/O thread.
 */
final class WritePath<K, V> {
  private static final int SLICE_WRITES = 2_000;
  private static final int SLICE_BYTES = 2 << 20;
  private static final int FENCED_ATTEMPTS = 3;

  private final Engine<K, V> engine;

  WritePath(Engine<K, V> engine) {
    this.engine = engine;
  }

  CompletableFuture<Void> put(K key, V value) {
    return send(List.of(preparePut(key, value)));
  }

  CompletableFuture<Void> putAll(Map<? extends K, ? extends V> entries) {
    List<Write<K, V>> writes = new ArrayList<>(entries.size());
    entries.forEach((key, value) -> writes.add(preparePut(key, value)));
    return sendInSlices(writes);
  }

  /** Tells whether the value was stored. If not, the outcome is unknown or nothing has changed. */
  CompletableFuture<Boolean> putIfUnchanged(K key, V value, long fence) {
    engine.checkOpen();
    Write<K, V> write = preparePut(key, value);
    String text = requireNonNull(write.op.key);
    write.op.onlyIfUnchanged(() -> !engine.hasChangedSince(text, fence));
    return sendIfUnchanged(write, FENCED_ATTEMPTS);
  }

  /** Redis also refuses a node that is far behind its log, so this one catches up and retries. */
  private CompletableFuture<Boolean> sendIfUnchanged(Write<K, V> write, int attempts) {
    Op op = write.op;
    if (attempts == 0 || !op.isUnchanged.getAsBoolean()) {
      return completedFuture(false);
    }
    CompletableFuture<Boolean> stored = new CompletableFuture<>();
    write.reserve();
    engine.shared.execute(
        List.of(op),
        () -> {
          write.release();
          if (op.status == Op.Status.REFUSED && op.isUnchanged.getAsBoolean()) {
            Futures.forward(
                engine
                    .shared
                    .syncUpTo(op)
                    .handle((synced, failure) -> null)
                    .thenComposeAsync(
                        synced -> sendIfUnchanged(write, attempts - 1), engine.node.steps),
                stored);
          } else {
            stored.complete(op.status == Op.Status.DONE);
          }
        });
    return stored;
  }

  private Write<K, V> preparePut(K key, V value) {
    requireNonNull(value, "value");
    String text = engine.textOfStorable(key);
    Values.Draft<V> draft = engine.values.draft(key, value, engine.hitsOf(key), null);
    Write<K, V> write = Write.of(engine, engine.keys.own(key, text), text, draft);
    write.op.loggedAs(Kind.PUT);
    return write;
  }

  CompletableFuture<Void> invalidate(Iterable<? extends K> keys) {
    return change(Kind.INVALIDATE, keys, 0, 0);
  }

  CompletableFuture<Void> expire(K key) {
    return change(engine.lifetimes.kept == 0 ? Kind.INVALIDATE : Kind.EXPIRE, List.of(key), 0, 0);
  }

  CompletableFuture<Void> change(Kind kind, Iterable<? extends K> keys, long owner, long hold) {
    List<Write<K, V>> writes = new ArrayList<>();
    for (K key : keys) {
      String text = engine.textOf(key);
      Change change = new Change(kind, engine.name, text, owner, hold);
      writes.add(Write.of(engine, engine.keys.own(key, text), change));
    }
    return sendInSlices(writes);
  }

  CompletableFuture<Void> changeAll(Kind kind, long owner, long hold) {
    List<Write<K, V>> writes = new ArrayList<>();
    for (int shard = 0; shard < engine.shared.shards(); shard++) {
      Write<K, V> write = Write.of(engine, null, new Change(kind, engine.name, null, owner, hold));
      write.op.shard = shard;
      writes.add(write);
    }
    return send(writes);
  }

  private CompletableFuture<Void> sendInSlices(List<Write<K, V>> writes) {
    List<Supplier<CompletableFuture<Void>>> slices = new ArrayList<>();
    for (int start = 0, end = 0; start < writes.size(); start = end) {
      for (int bytes = 0;
          end < writes.size() && end - start < SLICE_WRITES && bytes < SLICE_BYTES; ) {
        bytes += writes.get(end++).op.body.length;
      }
      List<Write<K, V>> slice = writes.subList(start, end);
      List<Write<K, V>> rest = writes.subList(end, writes.size());
      slices.add(() -> rest.isEmpty() ? send(slice) : sendAhead(slice, rest));
    }
    return Futures.inTurn(slices, engine.node.steps, Supplier::get);
  }

  /** If a slice fails, the rest must still leave L1 and be owed to the shared tier. */
  private CompletableFuture<Void> sendAhead(List<Write<K, V>> slice, List<Write<K, V>> rest) {
    return send(slice)
        .exceptionallyComposeAsync(
            failure -> send(rest).thenCompose(sent -> failedFuture(failure)), engine.node.steps);
  }

  private CompletableFuture<Void> send(List<Write<K, V>> writes) {
    engine.checkOpen();
    List<Op> ops = new ArrayList<>(writes.size());
    for (Write<K, V> write : writes) {
      write.reserve();
      ops.add(write.op);
    }
    CompletableFuture<Void> done = new CompletableFuture<>();
    engine.shared.execute(ops, () -> settle(writes, done));
    return done;
  }

  private void settle(List<Write<K, V>> writes, CompletableFuture<Void> done) {
    List<Write<K, V>> failed = null;
    for (Write<K, V> write : writes) {
      write.release();
      if (write.op.status == Op.Status.FAILED) {
        failed = failed == null ? new ArrayList<>() : failed;
        failed.add(write);
      }
    }
    if (failed == null) {
      done.complete(null);
    } else {
      Futures.forward(recordElsewhere(failed), done);
    }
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
