package io.tieredcache.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.Lookup;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheException;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.CacheAccess.FillOption;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.support.SimpleValueWrapper;

/**
 * One of Spring's caches: the steps that its {@link CacheView}s are made of, and the {@link Cache}
 * that applications hold. A null is the engine's "not found".
 */
final class SpringCache implements Cache {
  private static final Set<FillOption> FILL = Set.of(FillOption.LOCAL_IN_OUTAGE);
  private static final Set<FillOption> REPLACE =
      Set.of(FillOption.LOCAL_IN_OUTAGE, FillOption.OVERWRITE);

  final TieredCache<Object, Object> tiered;
  final CacheAccess<Object, Object> access;
  final Keys keys;
  final TieredCacheManager manager;
  final Snapshots snapshots;
  final Workers workers;
  final @Nullable BackgroundRefresh background;
  final SyncLoads syncLoads = new SyncLoads(this);

  /** Counts transactions with changes held back. While there are none, a hit looks for none. */
  final AtomicInteger openWriters = new AtomicInteger();

  private final boolean strict;
  private final CacheView direct = new CacheView(this);
  private final Set<CachedMethod> readers = ConcurrentHashMap.newKeySet();

  /** An asynchronous method does not wait for its fill, so the next call does. */
  private final Map<Object, CompletableFuture<?>> filling = new ConcurrentHashMap<>();

  SpringCache(
      SpringCacheFactory owner,
      TieredCache<Object, Object> tiered,
      Class<?> keyType,
      boolean strict,
      @Nullable BackgroundRefresh background) {
    this.tiered = tiered;
    this.access = CacheAccess.of(tiered);
    this.keys = new Keys(tiered.name(), keyType, access);
    this.manager = owner.manager;
    this.snapshots = owner.snapshots;
    this.workers = owner.snapshots.workers;
    this.strict = strict;
    this.background = background;
  }

  /** The hit path. Null means "take the long way". */
  @Nullable Object hit(Object key) {
    return hit(key, openWriters.get() == 0 ? null : snapshots.transaction());
  }

  @Nullable Object hit(Object key, @Nullable Transaction transaction) {
    try {
      return strict || (transaction != null && transaction.hasChanged(this, key))
          ? null
          : access.getIfLocal(key);
    } catch (RuntimeException | StackOverflowError e) {
      return null; // An entity's hashCode can throw, or run in circles. The long way reports that.
    }
  }

  /** Call it before the method runs. Returns null if the key cannot be cached. */
  @Nullable Miss miss(Object key) {
    Object own = keys.copyOf(key);
    return own == null
        ? null
        : new Miss(this, own, snapshots.current(null), CachedMethod.NONE, value -> true);
  }

  /** Lets this node read the classes that the method returns, before it has stored any. */
  void allowReading(CachedMethod method) {
    if (!readers.contains(method)) {
      access.codec().declare(method.stored.declared());
      readers.add(method);
    }
  }

  @Nullable ValueWrapper lookUp(Miss miss) {
    Transaction transaction = miss.transaction();
    ValueWrapper own = transaction == null ? null : transaction.read(miss);
    if (own != null || miss.isChangedByTransaction()) {
      return own != null && miss.accepts(own.get()) ? own : null;
    }
    try {
      return isReadable(miss.key()).join() ? wrap(miss, tiered.lookupIfPresent(miss.key())) : null;
    } catch (TieredCacheException interrupted) {
      return null;
    }
  }

  /** A transaction's thread blocks anyway, and its method must stay on it. */
  @Nullable CompletableFuture<?> lookUpAsync(Miss miss) {
    if (miss.transaction() != null) {
      ValueWrapper found = lookUp(miss);
      return found == null ? null : completedFuture(found);
    }
    return workers.handOver(
        isReadable(miss.key())
            .thenCompose(
                readable ->
                    readable
                        ? tiered.async().lookupIfPresent(miss.key()).thenApply(l -> wrap(miss, l))
                        : completedFuture(null)));
  }

  /** Tells when to read the key, and whether to: a strict read that cannot sync is a miss. */
  CompletableFuture<Boolean> isReadable(Object key) {
    CompletableFuture<?> fill = filling.get(key);
    CompletableFuture<Boolean> filled =
        fill == null ? completedFuture(true) : fill.handle((stored, failure) -> true);
    return strict ? filled.thenCompose(ready -> sync()) : filled;
  }

  /** Tells whether this node could catch up with Redis. */
  CompletableFuture<Boolean> sync() {
    return manager.syncAsync().handle((synced, failure) -> failure == null);
  }

  /** Only a sync method can be refreshed in the background, so for others a backup will not do. */
  private @Nullable ValueWrapper wrap(Miss miss, Lookup<Object> found) {
    boolean missing =
        found.source() == Lookup.Source.NONE
            || (found.source() == Lookup.Source.BACKUP && background != null);
    return missing || !miss.accepts(found.value()) ? null : new SimpleValueWrapper(found.value());
  }

  CompletableFuture<?> fill(Miss miss, @Nullable Object value) {
    return fill(miss.key(), value, miss.snapshot().fence(), miss.foundOtherType() ? REPLACE : FILL);
  }

  private CompletableFuture<?> fill(
      Object key, @Nullable Object value, Fence fence, Set<FillOption> options) {
    CompletableFuture<?> fill;
    try {
      fill = access.fill(key, value, fence, options);
    } catch (IllegalArgumentException rejectedByKeyValidator) {
      return completedFuture(false);
    }
    // A later fill would only find the first one's lease.
    filling.putIfAbsent(key, fill);
    fill.whenComplete((stored, failure) -> filling.remove(key, fill));
    return fill;
  }

  void evictNow(Object key) {
    tiered.invalidateAll(keys.spellingsOf(key));
  }

  /** Stores the value whatever came before. One that is refused still evicts the key. */
  void putNow(Object key, @Nullable Object value) {
    if (value == null) {
      evictNow(key);
      fill(key, null, ManagerAccess.of(manager).fence(), FILL).join();
      return;
    }
    try {
      tiered.put(key, value);
    } finally {
      tiered.invalidateAll(otherSpellingsOf(key));
    }
  }

  /**
   * Stores the value, or evicts the key if it may have changed since the fence: the other writer
   * may have been the later one in the database.
   */
  void putUnlessOvertaken(Object key, @Nullable Object value, Fence fence) {
    if (value == null || !tryPut(key, value, fence, otherSpellingsOf(key)).join()) {
      evictNow(key);
    }
  }

  private List<Object> otherSpellingsOf(Object key) {
    List<Object> all = keys.spellingsOf(key);
    return all.subList(1, all.size());
  }

  /** Tells whether the value is known to be stored. If not, all the keys must be evicted. */
  CompletableFuture<Boolean> tryPut(Object key, Object value, Fence fence, List<Object> toEvict) {
    try {
      return access.putIfUnchanged(key, value, fence, toEvict).exceptionally(failure -> false);
    } catch (IllegalArgumentException rejectedByKeyValidator) {
      return completedFuture(false);
    }
  }

  /** A caller is the application's own code, or a wrapper that is serving an annotation. */
  private CacheView view() {
    CacheView wrapped = WrappedCache.currentViewOf(this);
    return wrapped != null ? wrapped : direct;
  }

  @Override
  public String getName() {
    return tiered.name();
  }

  @Override
  public Object getNativeCache() {
    return tiered;
  }

  @Override
  public @Nullable ValueWrapper get(Object key) {
    return view().get(key);
  }

  @Override
  public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
    return view().get(key, type);
  }

  @Override
  public <T> @Nullable T get(Object key, Callable<T> method) {
    return view().get(key, method);
  }

  @Override
  public @Nullable CompletableFuture<?> retrieve(Object key) {
    return view().retrieve(key);
  }

  @Override
  public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> method) {
    return view().retrieve(key, method);
  }

  @Override
  public void put(Object key, @Nullable Object value) {
    view().put(key, value);
  }

  @Override
  public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
    return view().putIfAbsent(key, value);
  }

  @Override
  public void evict(Object key) {
    view().evict(key);
  }

  @Override
  public boolean evictIfPresent(Object key) {
    return view().evictIfPresent(key);
  }

  @Override
  public void clear() {
    view().clear();
  }

  @Override
  public boolean invalidate() {
    return view().invalidate();
  }

  @Override
  public String toString() {
    return tiered.toString();
  }
}
