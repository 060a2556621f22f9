package io.tieredcache.internal.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.CacheStats.Count;
import io.tieredcache.LoadException;
import io.tieredcache.Lookup;
import io.tieredcache.Lookup.Source;
import io.tieredcache.internal.cache.BlockingCaller;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Caller;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.write.WritePath;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where reads begin and end. It probes L1, hands a miss to the {@link MissHandler}, and turns the
 * result into the caller's answer. A read that is given no origin only peeks.
 */
public final class ReadPath<K, V> {
  final LocalCache<K, V> cache;
  private final Node node;

  /** The cache's L1. A hit is short enough for one more field lookup to show. */
  private final LocalTier<K, V> l1;

  private final MissHandler<K, V> misses;
  private final @Nullable Refresher<K, V> refresher;
  private final @Nullable BiFunction<? super K, ? super LoadException, ? extends @Nullable V>
      fallback;
  private final boolean strict;

  /** Null outside a transaction. */
  private final @Nullable Overlay<K, V> overlay;

  public ReadPath(
      LocalCache<K, V> cache,
      Node node,
      MissHandler<K, V> misses,
      @Nullable Refresher<K, V> refresher,
      @Nullable BiFunction<? super K, ? super LoadException, ? extends @Nullable V> fallback,
      boolean strict) {
    this.cache = cache;
    this.node = node;
    this.l1 = cache.l1;
    this.misses = misses;
    this.refresher = refresher;
    this.fallback = fallback;
    this.strict = strict;
    this.overlay = null;
  }

  private ReadPath(ReadPath<K, V> original, boolean strict, @Nullable Overlay<K, V> overlay) {
    this.cache = original.cache;
    this.node = original.node;
    this.l1 = original.l1;
    this.misses = original.misses;
    this.refresher = original.refresher;
    this.fallback = original.fallback;
    this.strict = strict;
    this.overlay = overlay;
  }

  /** Returns a path that reads as a transaction does. */
  public ReadPath<K, V> within(Overlay<K, V> transaction) {
    return new ReadPath<>(this, strict, transaction);
  }

  public ReadPath<K, V> withoutStrictReads() {
    return new ReadPath<>(this, false, overlay);
  }

  public boolean isStrict() {
    return strict;
  }

  /** The hit path, which allocates nothing for a shared value. Null means that more is needed. */
  public @Nullable V getIfLocal(K key) {
    return strict ? null : hit(key);
  }

  @Nullable V hit(K key) {
    Entry<V> entry = l1.findValue(requireNonNull(key, "key"));
    if (entry == null || !node.trust().isHit(entry) || isHidden(key, entry)) {
      return null;
    }
    l1.countHit(key, entry);
    cache.stats.countL1Hit();
    return cache.values.valueOf(entry);
  }

  private boolean isHidden(K key, Entry<V> entry) {
    return overlay != null && overlay.hides(key, entry);
  }

  /** Returns the entry that holds the key's fresh value, if any. It waits for L2, but no load. */
  public @Nullable Entry<V> findFresh(CacheKey<K> key) {
    ReadResult<V> result = probe(key.instance());
    if (result == null) {
      BlockingCaller caller = new BlockingCaller(cache);
      result = caller.await(startMiss(key, caller, null).result);
    }
    return result.source() == Source.BACKUP ? null : result.entry();
  }

  /** Reads a key on this thread, which also runs the loader. */
  public Lookup<V> lookup(K key, @Nullable Origin<K, V> origin) {
    if (strict) {
      Futures.await(catchUpIfStrict());
    }
    ReadResult<V> local = probe(key);
    if (local != null) {
      return answer(key, local);
    }
    BlockingCaller caller = new BlockingCaller(cache);
    PendingRead<K, V> read = startMiss(cache.keys.of(key), caller, origin);
    return answer(read, caller.await(read.result), origin != null);
  }

  /** Reads a key without blocking. Unless L1 answers at once, the future completes on the pool. */
  public CompletableFuture<Lookup<V>> lookupAsync(K key, @Nullable Origin<K, V> origin) {
    if (!strict) {
      return probeOrFetch(key, cache::asyncCaller, origin);
    }
    K copy = cache.keys.defensiveCopy(key);
    Caller caller = cache.asyncCaller();
    return afterCatchUp(caller, () -> probeOrFetch(copy, () -> caller, origin));
  }

  /** Completes once this node sees all changes so far, or at once if reads are not strict. */
  public CompletableFuture<Void> catchUpIfStrict() {
    cache.checkOpen();
    return strict ? cache.trace.sync(node.feed()::sync) : Futures.done();
  }

  /** Runs a read on its caller once the node has caught up, or fails there if it cannot. */
  <T> CompletableFuture<T> afterCatchUp(Caller caller, Supplier<CompletableFuture<T>> read) {
    CompletableFuture<Void> caughtUp = catchUpIfStrict();
    return caughtUp
        .handle((synced, failure) -> caughtUp)
        .thenComposeAsync(ended -> ended.thenCompose(synced -> read.get()), caller);
  }

  private CompletableFuture<Lookup<V>> probeOrFetch(
      K key, Supplier<Caller> caller, @Nullable Origin<K, V> origin) {
    ReadResult<V> local = probe(key);
    return local != null
        ? completedFuture(answer(key, local))
        : fetch(cache.keys.of(key), caller.get(), origin);
  }

  /** Returns the result if this node has it without asking anybody, else null. */
  @Nullable ReadResult<V> probe(K key) {
    cache.checkOpen();
    Entry<V> own = overlay == null ? null : overlay.find(key);
    if (own != null) {
      return ReadResult.of(own, Source.L1);
    }
    Entry<V> entry = l1.find(key);
    if (entry == null || isHidden(key, entry)) {
      return rejectIfImpossible(key);
    }
    long now = node.now();
    if (node.trust().mustCatchUp(now)) {
      return null;
    }
    l1.countHit(key, entry);
    long freshUntil = node.trust().freshUntil(entry);
    if (now < freshUntil) {
      if (now >= entry.refreshAt && refresher != null && !refresher.isBusyWith(key)) {
        refresher.request(
            cache.keys.of(key), entry, cache.context.get(), cache.trace.currentSpan());
      }
      return ReadResult.of(entry, Source.L1);
    }
    boolean servable = entry.hasValue() && now < freshUntil + cache.expiry.servedFor();
    return servable && refresher != null && refresher.isBusyWith(key)
        ? ReadResult.of(entry, Source.BACKUP)
        : null;
  }

  private @Nullable ReadResult<V> rejectIfImpossible(K key) {
    if (cache.keys.isPossible(key)) {
      return null;
    }
    cache.stats.count(Count.VALIDATOR_REJECTIONS);
    return ReadResult.of(null, Source.GUARD);
  }

  /** Reads a key that the probe could not answer. */
  CompletableFuture<Lookup<V>> fetch(
      CacheKey<K> key, Caller caller, @Nullable Origin<K, V> origin) {
    PendingRead<K, V> read = startMiss(key, caller, origin);
    return read.result.thenApplyAsync(result -> answer(read, result, origin != null), caller);
  }

  private PendingRead<K, V> startMiss(
      CacheKey<K> key, Caller caller, @Nullable Origin<K, V> origin) {
    PendingRead<K, V> read = new PendingRead<>(key, caller);
    startMisses(List.of(read), origin == null ? ReadMode.PEEK : ReadMode.LOAD, origin);
    return read;
  }

  void startMisses(List<PendingRead<K, V>> reads, ReadMode mode, @Nullable Origin<K, V> origin) {
    if (overlay != null) {
      for (PendingRead<K, V> read : reads) {
        read.overlay = overlay;
        read.loadsAlone = true;
        read.isReload = mode == ReadMode.RELOAD;
      }
    }
    misses.start(reads, mode, origin, refresher);
  }

  /** Expires a key and loads it again. Unlike a read, it fails if the load does. */
  public CompletableFuture<@Nullable V> reload(
      K key, Caller caller, Origin<K, V> origin, WritePath<K, V> writes) {
    PendingRead<K, V> read = new PendingRead<>(cache.keys.toStore(key), caller);
    Entry<V> replaced = l1.peek(key);
    if (replaced != null) {
      read.givenTags = replaced.givenTags(); // Without a backup, expiring removes the record.
    }
    return writes
        .expire(key)
        .thenRunAsync(() -> startMisses(List.of(read), ReadMode.RELOAD, origin), caller)
        .thenCompose(started -> read.result)
        .thenApplyAsync(this::answerReload, caller);
  }

  private @Nullable V answerReload(ReadResult<V> result) {
    if (result.failure() != null) {
      throw result.failure().toException();
    }
    if (result.isUnanswered()) {
      throw cache.interruptedException();
    }
    return valueOf(result);
  }

  /**
   * Makes the answer to a miss.
   *
   * @param loading whether the read was to load, so that only an interrupt leaves it unanswered
   */
  Lookup<V> answer(PendingRead<K, V> read, ReadResult<V> result, boolean loading) {
    if (loading && result.isUnanswered()) {
      throw cache.interruptedException();
    }
    // The fallback gets a copy of the key, which it may keep.
    return answer(
        result.failure() == null ? read.key.instance() : cache.keys.defensiveCopy(read.key),
        result);
  }

  /** Answers with the entry, which in an outage is the backup. Failing that, the fallback may. */
  Lookup<V> answer(K key, ReadResult<V> result) {
    cache.stats.countRead(result.source());
    Entry<V> entry = result.entry();
    Failure failure = result.failure();
    if (failure == null || entry != null) {
      long age = entry == null ? 0 : Math.max(0, node.now() - entry.writtenAt);
      return new Lookup<>(valueOf(result), result.source(), Duration.ofMillis(age));
    }
    if (fallback != null && failure.isOutage() && failure.cause() instanceof LoadException outage) {
      cache.stats.count(Count.FALLBACKS);
      return new Lookup<>(fallback.apply(key, outage), Source.FALLBACK, Duration.ZERO);
    }
    throw failure.toException();
  }

  private @Nullable V valueOf(ReadResult<V> result) {
    return result.instance() != null ? result.instance() : cache.values.valueOf(result.entry());
  }
}
