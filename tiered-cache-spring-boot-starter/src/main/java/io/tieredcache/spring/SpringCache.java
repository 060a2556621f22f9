package io.tieredcache.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.Lookup;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheException;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.spi.CacheAccess;
import io.tieredcache.spi.CacheAccess.FillOption;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.util.ClassUtils;

/**
 * Spring's view of one cache. Here a put is unconditional; {@link Invocation} fences those of
 * annotations. A null is the engine's "not found".
 */
final class SpringCache implements Cache {
  private static final Set<FillOption> FILL = Set.of(FillOption.LOCAL_IN_OUTAGE);

  final TieredCache<Object, Object> tiered;
  final CacheAccess<Object, Object> access;
  final TieredCacheManager manager;
  final Snapshots snapshots;
  final Workers workers;
  final @Nullable BackgroundRefresh background;
  final SyncLoads syncLoads = new SyncLoads(this);

  /** Counts transactions with changes held back. While there are none, a hit looks for none. */
  final AtomicInteger openWriters = new AtomicInteger();

  private final boolean strict;

  /** An asynchronous method does not wait for its fill, so the next call does. */
  private final Map<Object, CompletableFuture<?>> filling = new ConcurrentHashMap<>();

  SpringCache(
      SpringCacheFactory owner,
      TieredCache<Object, Object> tiered,
      boolean strict,
      @Nullable BackgroundRefresh background) {
    this.tiered = tiered;
    this.access = CacheAccess.of(tiered);
    this.manager = owner.manager;
    this.snapshots = owner.snapshots;
    this.workers = owner.workers;
    this.strict = strict;
    this.background = background;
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
    ValueWrapper hit = wrappedHit(key);
    return hit != null ? hit : lookUp(miss(key));
  }

  @Override
  public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
    ValueWrapper found = get(key);
    Object value = found == null ? null : found.get();
    if (value != null && type != null && !ClassUtils.isAssignableValue(type, value)) {
      throw new IllegalStateException(
          "The value in "
              + tiered
              + " is a "
              + value.getClass().getName()
              + ", not a "
              + type.getName());
    }
    return cast(value);
  }

  @Override
  public <T> @Nullable T get(Object key, Callable<T> method) {
    Object hit = hit(key);
    return cast(hit != null ? hit : syncLoads.get(miss(key), method));
  }

  @Override
  public @Nullable CompletableFuture<?> retrieve(Object key) {
    ValueWrapper hit = wrappedHit(key);
    return hit != null ? completedFuture(hit) : lookUpAsync(miss(key));
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> method) {
    Object hit = hit(key);
    return (CompletableFuture<T>)
        (hit != null ? completedFuture(hit) : syncLoads.retrieve(miss(key), method));
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private static <T> @Nullable T cast(@Nullable Object value) {
    return (T) value;
  }

  /** The hit path. Null means "take the long way". */
  private @Nullable Object hit(Object key) {
    return hit(key, openWriters.get() == 0 ? null : snapshots.transaction());
  }

  @Nullable Object hit(Object key, @Nullable Transaction transaction) {
    return strict || (transaction != null && transaction.hasChanged(this, key))
        ? null
        : access.getIfLocal(key);
  }

  @Nullable ValueWrapper wrappedHit(Object key) {
    Object hit = hit(key);
    return hit == null ? null : new SimpleValueWrapper(hit);
  }

  Miss miss(Object key) {
    return snapshots.miss(this, access.copyOfKey(key));
  }

  @Nullable ValueWrapper lookUp(Miss miss) {
    ValueWrapper own = miss.transaction() == null ? null : miss.transaction().read(miss);
    if (own != null || miss.isChangedByTransaction()) {
      return own;
    }
    try {
      return isReadable(miss.key()).join() ? wrap(tiered.lookupIfPresent(miss.key())) : null;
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
                        ? tiered.async().lookupIfPresent(miss.key()).thenApply(this::wrap)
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
  private @Nullable ValueWrapper wrap(Lookup<Object> found) {
    boolean missing =
        found.source() == Lookup.Source.NONE
            || (found.source() == Lookup.Source.BACKUP && background != null);
    return missing ? null : new SimpleValueWrapper(found.value());
  }

  CompletableFuture<?> fill(Object key, @Nullable Object value, long fence) {
    CompletableFuture<?> fill = access.fill(key, value, fence, FILL);
    // A later fill would only find the first one's lease.
    filling.putIfAbsent(key, fill);
    fill.whenComplete((stored, failure) -> filling.remove(key, fill));
    return fill;
  }

  @Override
  public void put(Object key, @Nullable Object value) {
    if (defer(held -> held.put(key, value))) {
      return;
    }
    if (value != null) {
      store(key, value);
    } else {
      tiered.invalidate(key);
      fill(key, null, CacheAccess.fence(manager)).join();
    }
  }

  /** The database has changed by now, so a value that is refused must not leave the old one. */
  private void store(Object key, Object value) {
    try {
      tiered.put(key, value);
    } catch (IllegalArgumentException refused) {
      tiered.invalidate(key);
      throw refused;
    }
  }

  /**
   * Stores the value, or evicts the key if it may have changed since the fence: the other writer
   * may have been the later one in the database.
   */
  void putUnlessOvertaken(Object key, @Nullable Object value, long fence) {
    boolean stored = false;
    try {
      stored = value != null && access.putIfUnchanged(key, value, fence).join();
    } finally {
      if (!stored) {
        tiered.invalidate(key);
      }
    }
  }

  /** Atomic across nodes, and so immediate even in a transaction. */
  @Override
  public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
    if (value == null || miss(key).isChangedByTransaction()) {
      return Cache.super.putIfAbsent(key, value);
    }
    Object present = tiered.putIfAbsent(key, value);
    return present == null ? null : new SimpleValueWrapper(present);
  }

  @Override
  public void evict(Object key) {
    if (!defer(held -> held.evict(key))) {
      tiered.invalidate(key);
    }
  }

  /**
   * Immediate by contract. It is repeated after the commit, since others may refill before that.
   */
  @Override
  public boolean evictIfPresent(Object key) {
    var unused = defer(held -> held.evict(key));
    tiered.invalidate(key);
    return false;
  }

  @Override
  public void clear() {
    if (!defer(Deferred::clear)) {
      tiered.clear();
    }
  }

  /** Immediate and repeated, as {@link #evictIfPresent} is. */
  @Override
  public boolean invalidate() {
    var unused = defer(Deferred::clear);
    tiered.clear();
    return false;
  }

  private boolean defer(Consumer<Deferred> change) {
    return Scope.of(snapshots.transaction()).defer(this, change);
  }

  @Override
  public String toString() {
    return tiered.toString();
  }
}
