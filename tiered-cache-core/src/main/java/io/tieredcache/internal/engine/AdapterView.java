package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.AbstractIterator;
import io.tieredcache.CacheListener;
import io.tieredcache.TieredCache;
import io.tieredcache.adapter.CacheObserver;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.adapter.Update;
import io.tieredcache.internal.key.KeySpellings;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Op;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.spi.Change.Kind;
import io.tieredcache.spi.ValueCodec;
import java.time.Duration;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The engine, for adapters. */
final class AdapterView<K, V> implements LockAccess<K, V>, EntryAccess<K, V> {
  private final Engine<K, V> engine;

  private final boolean strict;

  AdapterView(Engine<K, V> engine, boolean strict) {
    this.strict = strict;
    this.engine = engine;
  }

  @Override
  public CompletableFuture<Boolean> fill(
      K key, @Nullable V value, Fence fence, Set<FillOption> options) {
    engine.checkOpen();
    return new FencedFill<>(engine, key, value, fence, options).start().copy();
  }

  @Override
  public CompletableFuture<Boolean> putIfUnchanged(
      K key, V value, Fence fence, List<K> toInvalidate) {
    return engine.writes.putIfUnchanged(key, value, fence, toInvalidate);
  }

  @Override
  public CompletableFuture<@Nullable V> reportFailure(K key, Throwable thrown) {
    return engine.lifetimes.kept == 0 || engine.isClosed()
        ? completedFuture(null)
        : (strict ? engine.shared.sync() : Futures.done())
            .thenCompose(synced -> new ReportedFailure<>(engine, key).answer(thrown))
            .exceptionally(failure -> null);
  }

  @Override
  public Update<V> update(K key, Isolation isolation, Function<@Nullable V, Update<V>> function) {
    Mailbox caller = new Mailbox(engine);
    return caller.awaitUninterruptibly(
        new AtomicUpdate<>(engine, caller, key, isolation, function).start());
  }

  @Override
  public CompletableFuture<Boolean> touch(K key, Duration timeToLive) {
    engine.checkOpen();
    String text = engine.textOf(key);
    K own = engine.keys.own(key, text);
    LocalTier<K, V>.Slot slot = engine.local.reserve(own);
    Entry<V> entry = engine.local.findValue(own);
    if (entry == null) {
      slot.release();
      return completedFuture(false);
    }
    Write<K, V> write = Write.retiming(engine, own, text, entry, Millis.of(timeToLive));
    Op op = write.op;
    write.useSlot(slot);
    CompletableFuture<Boolean> moved = new CompletableFuture<>();
    engine.shared.execute(
        List.of(op),
        () -> {
          slot.release();
          moved.complete(op.status == Op.Status.DONE);
        });
    return moved;
  }

  @Override
  public void dropLocally(K key) {
    engine.drop(requireNonNull(key, "key"));
  }

  @Override
  public Duration remainingLife(K key) {
    Entry<V> entry = engine.findFresh(key);
    return Duration.ofMillis(
        entry == null ? 0 : Math.max(0, entry.deadline() - engine.clock.now()));
  }

  @Override
  public @Nullable V getIfLocal(K key) {
    Entry<V> hit = strict ? null : engine.hit(key);
    return hit == null ? null : engine.values.valueOf(hit);
  }

  @Override
  public K copyOfKey(K key) {
    return engine.copyOf(key);
  }

  @Override
  public Executor context() {
    return engine.context.get();
  }

  @Override
  public ValueCodec<V> codec() {
    return engine.values.codec;
  }

  @Override
  public boolean hasStrictReads() {
    return strict;
  }

  @Override
  public TieredCache<K, V> withoutStrictReads() {
    return new BlockingView<>(engine, false);
  }

  @Override
  public List<Object> spellingsOf(Object key) {
    return KeySpellings.of(key);
  }

  @Override
  public void addObserver(CacheObserver observer) {
    engine.counters.addObserver(observer);
  }

  @Override
  public boolean hasChangedSince(K key, Fence fence) {
    return engine.hasChangedSince(engine.textOf(key), fence);
  }

  @Override
  public CompletableFuture<Void> lockAsync(
      @Nullable Collection<? extends K> keys, long owner, Duration hold) {
    return change(Kind.LOCK, keys, checked(owner), Millis.of(hold));
  }

  @Override
  public CompletableFuture<Void> unlockAsync(@Nullable Collection<? extends K> keys, long owner) {
    return change(Kind.UNLOCK, keys, checked(owner), 0);
  }

  @Override
  public Watch watch(K key, Fence fence, long owner) {
    return engine.node.recentChanges.watch(engine.name, engine.textOf(key), fence, checked(owner));
  }

  private CompletableFuture<Void> change(
      Kind kind, @Nullable Collection<? extends K> keys, long owner, long hold) {
    return keys == null
        ? engine.writes.changeAll(kind, owner, hold)
        : engine.writes.change(kind, keys, owner, hold);
  }

  private static long checked(long owner) {
    Checks.that(owner > 0 && owner < 1L << 48, "owner", "from 1 to below 2^48", owner);
    return owner;
  }

  @Override
  public Iterator<List<K>> keyPages() {
    return new AbstractIterator<>() {
      private int shard;
      private String cursor = "0";

      @Override
      protected @Nullable List<K> computeNext() {
        if (shard == engine.shared.shards()) {
          return endOfData();
        }
        L2.KeyPage page = Futures.await(engine.shared.scan(shard, engine.name, cursor));
        cursor = page.cursor();
        shard += cursor.equals("0") ? 1 : 0;
        return page.keys().stream().map(engine.keys::decode).filter(Objects::nonNull).toList();
      }
    };
  }

  @Override
  public void addListener(CacheListener<K> listener, Executor queue) {
    engine.listeners.addRelay(event -> queue.execute(() -> listener.onChange(event)));
  }

  @Override
  public void close() {
    engine.close();
  }
}
