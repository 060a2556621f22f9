package io.tieredcache.internal.manager;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.AbstractIterator;
import io.tieredcache.CacheListener;
import io.tieredcache.Loader;
import io.tieredcache.Lookup;
import io.tieredcache.TieredCache;
import io.tieredcache.adapter.CacheObserver;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.adapter.Span;
import io.tieredcache.adapter.TransactionAccess;
import io.tieredcache.adapter.Update;
import io.tieredcache.internal.cache.BlockingCaller;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.key.KeySpellings;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.read.Origin;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.write.TokenStamper;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.ValueCodec;
import java.time.Duration;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A cache, for adapters. */
final class DefaultCacheAccess<K, V> implements LockAccess<K, V>, EntryAccess<K, V> {
  private final CacheEngine<K, V> engine;
  private final LocalCache<K, V> cache;
  private final PathSelector<K, V> paths;
  private final Node node;

  DefaultCacheAccess(CacheEngine<K, V> engine, PathSelector<K, V> paths) {
    this.engine = engine;
    this.cache = engine.cache;
    this.paths = paths;
    this.node = engine.node;
  }

  @Override
  public @Nullable V getIfLocal(K key) {
    return paths.getIfLocal(key);
  }

  @Override
  public boolean hasStrictReads() {
    return paths.reads().isStrict();
  }

  @Override
  public TieredCache<K, V> withoutStrictReads() {
    return new DefaultTieredCache<>(engine, paths.withoutStrictReads());
  }

  @Override
  public TieredCache<K, V> withoutTransactions() {
    return new DefaultTieredCache<>(engine, paths.withoutTransactions());
  }

  @Override
  public TransactionAccess.Part<K, V> partOf(TransactionAccess transaction) {
    return paths.partOf(transaction);
  }

  @Override
  public K copyOfKey(K key) {
    return cache.keys.defensiveCopy(key);
  }

  @Override
  public List<Object> spellingsOf(Object key) {
    return KeySpellings.of(key);
  }

  @Override
  public ValueCodec<V> codec() {
    return cache.values.codec();
  }

  @Override
  public boolean hasChangedSince(K key, Fence fence) {
    return node.recentChanges().mayHaveChanged(cache.name, cache.keys.textOf(key), fence);
  }

  @Override
  public CompletableFuture<Boolean> fill(
      K key, @Nullable V value, Fence fence, Set<FillOption> options, Set<String> tags) {
    return engine.fencedWrites.fill(key, value, fence, options, tags);
  }

  @Override
  public CompletableFuture<PutOutcome> putIfUnchanged(
      K key, V value, Fence fence, List<K> toInvalidate, Set<String> tags) {
    return engine.fencedWrites.putIfUnchanged(key, value, fence, toInvalidate, tags);
  }

  @Override
  public @Nullable V get(
      K key, Loader<? super K, ? extends V> loader, Function<@Nullable V, Set<String>> tagsOf) {
    V value = paths.getIfLocal(key);
    return value != null
        ? value
        : paths.reads().lookup(key, Origin.<K, V>of(loader).withTags(tagsOf)).value();
  }

  @Override
  public CompletableFuture<@Nullable V> getAsync(
      K key,
      Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader,
      Function<@Nullable V, Set<String>> tagsOf) {
    return Futures.detach(
        () ->
            paths
                .reads()
                .lookupAsync(key, Origin.<K, V>ofAsync(loader).withTags(tagsOf))
                .<@Nullable V>thenApply(Lookup::value),
        cache.steps);
  }

  @Override
  public CompletableFuture<@Nullable List<V>> stamp(
      List<K> keys, Fence fence, Supplier<? extends V> newToken) {
    return new TokenStamper<>(cache, node, keys, fence).stamp(newToken);
  }

  @Override
  public CompletableFuture<@Nullable V> reportFailure(K key, Throwable thrown) {
    return engine.failures.report(key, thrown, paths.reads()::catchUpIfStrict);
  }

  @Override
  public void addObserver(CacheObserver observer) {
    cache.stats.addObserver(observer);
  }

  @Override
  public void traceWith(Supplier<Span> currentSpan) {
    cache.trace.traceWith(currentSpan);
  }

  @Override
  public void close() {
    engine.close();
  }

  @Override
  public CompletableFuture<Void> lockAsync(
      @Nullable Collection<? extends K> keys, long owner, Duration hold) {
    return engine.writes.lockInL2(keys, checked(owner), Millis.of(hold));
  }

  @Override
  public CompletableFuture<Void> unlockAsync(@Nullable Collection<? extends K> keys, long owner) {
    return engine.writes.changeLock(Change.Kind.UNLOCK, keys, checked(owner), 0);
  }

  @Override
  public Watch watch(K key, Fence fence, long owner) {
    return node.recentChanges().watch(cache.name, cache.keys.textOf(key), fence, checked(owner));
  }

  private static long checked(long owner) {
    Checks.that(owner > 0 && owner < 1L << 48, "owner", "from 1 to below 2^48", owner);
    return owner;
  }

  @Override
  public void dropLocally(K key) {
    cache.l1.drop(requireNonNull(key, "key"));
  }

  @Override
  public Update<V> update(K key, Isolation isolation, Function<@Nullable V, Update<V>> function) {
    BlockingCaller caller = new BlockingCaller(cache);
    return caller.awaitUninterruptibly(paths.updater().update(caller, key, isolation, function));
  }

  @Override
  public CompletableFuture<Boolean> touch(K key, Duration timeToLive) {
    return engine.fencedWrites.touch(key, timeToLive);
  }

  @Override
  public Duration remainingLife(K key) {
    Entry<V> entry = cache.l1.find(key);
    return entry != null && node.trust().isFresh(entry)
        ? Duration.ofMillis(Math.max(0, entry.deadline - node.now()))
        : Duration.ZERO;
  }

  @Override
  public Iterator<List<K>> keyPages() {
    return new AbstractIterator<>() {
      private int shard;
      private String cursor = "0";

      @Override
      protected @Nullable List<K> computeNext() {
        if (shard == node.l2().shards()) {
          return endOfData();
        }
        L2.KeyPage page = Futures.await(node.l2().scan(shard, cache.name, cursor));
        cursor = page.cursor();
        shard += cursor.equals("0") ? 1 : 0;
        return page.keys().stream().map(cache.keys::decode).filter(Objects::nonNull).toList();
      }
    };
  }

  @Override
  public void addListener(CacheListener<K> listener, Executor queue) {
    engine.events.subscribe(listener, queue);
  }

  @Override
  public Executor context() {
    return cache.context.get();
  }
}
