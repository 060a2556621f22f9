package io.tieredcache.spring.internal.transaction;

import static io.tieredcache.spi.Change.TAG_CACHE;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.CacheAccess.FillOption;
import io.tieredcache.adapter.CacheAccess.PutOutcome;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The engine's steps for one of Spring's caches. They take effect at once, whatever transaction is
 * open.
 */
public final class CacheStore {

  private static final Set<FillOption> FILL =
      Set.of(FillOption.LOCAL_IN_OUTAGE, FillOption.AFTER_MISS);
  private static final Set<FillOption> REPLACE =
      Set.of(FillOption.LOCAL_IN_OUTAGE, FillOption.OVERWRITE);

  /** The cache as the application gets it, which follows the thread's transaction. */
  public final TieredCache<Object, Object> transactional;

  public final TieredCache<Object, Object> tiered;
  public final CacheAccess<Object, Object> access;
  public final KeyConverter keys;

  /**
   * False if a refresh needs a {@code sync=true} call, so that other reads must not take a backup.
   */
  public final boolean refreshesItself;

  /** What it throws reaches the caller that committed. */
  final BiConsumer<Change, RuntimeException> onFailureAfterCommit;

  private final TieredCacheManager manager;

  /** An asynchronous method does not wait for its fill, so the next read of the key does. */
  private final Map<Object, CompletableFuture<?>> filling = new ConcurrentHashMap<>();

  public CacheStore(
      TieredCacheManager manager,
      TieredCache<Object, Object> tiered,
      Class<?> keyType,
      boolean refreshesItself,
      BiConsumer<Change, RuntimeException> onFailureAfterCommit) {
    this.manager = manager;
    this.transactional = tiered;
    this.access = CacheAccess.of(tiered);
    this.tiered = access.withoutTransactions();
    this.keys =
        tiered.name().equals(TAG_CACHE)
            ? new TagConverter(access)
            : new KeyConverter(tiered.name(), keyType, access);

    this.refreshesItself = refreshesItself;
    this.onFailureAfterCommit = onFailureAfterCommit;
  }

  /** Completes once no fill of the key is under way on this node. */
  public CompletableFuture<?> afterFill(Object key) {
    CompletableFuture<?> fill = filling.get(key);
    return fill == null ? completedFuture(null) : fill.handle((stored, failure) -> null);
  }

  /** Tells whether this node could catch up with Redis. */
  public CompletableFuture<Boolean> sync() {
    return manager.syncAsync().handle((synced, failure) -> failure == null);
  }

  /** Returns a fence for this moment. */
  public Fence fence() {
    return ManagerAccess.of(manager).fence();
  }

  public boolean mayHaveChangedSince(Object key, Fence fence) {
    return fence.isNone() || access.hasChangedSince(key, fence);
  }

  public boolean tagsMayHaveChangedSince(Set<String> tags, Fence fence) {
    return tags.stream()
        .anyMatch(
            tag ->
                CacheAccess.of(ManagerAccess.of(manager).tagCache()).hasChangedSince(tag, fence));
  }

  /**
   * Stores a method's result, unless the key has changed since the fence. An outage does not fail
   * the future.
   */
  public CompletableFuture<?> fill(
      Object key, @Nullable Object value, Set<String> tags, Fence fence, boolean replace) {
    if (!replace && !afterFill(key).isDone()) {
      return completedFuture(false); // It would lose to the fill that is under way.
    }
    CompletableFuture<?> fill;
    try {
      fill = access.fill(key, value, fence, replace ? REPLACE : FILL, tags);
    } catch (IllegalArgumentException rejectedByKeyValidator) {
      return completedFuture(false);
    }
    filling.putIfAbsent(key, fill);
    fill.whenComplete((stored, failure) -> filling.remove(key, fill));
    return fill;
  }

  /**
   * Makes a change. A put evicts instead if its key may have changed since the fence, because the
   * other writer may have been the later one in the database.
   */
  public void apply(Change change, Fence fence) {
    Object key = change.key();
    Object value = fence.isNone() ? null : change.value();
    if (key == null) {
      tiered.clear();
    } else if (value == null
        || tryPut(key, value, change.tags(), fence) == PutOutcome.NOT_RECORDED) {
      tiered.invalidateAll(keys.spellingsOf(key));
    }
  }

  /**
   * Makes a change whatever came before it. A put whose value is refused evicts the key, and
   * throws.
   */
  public void applyUnfenced(Change change) {
    Object key = change.key();
    Object value = change.value();
    if (key != null && value != null) {
      try {
        tiered.put(key, value);
      } finally {
        tiered.invalidateAll(otherSpellingsOf(key));
      }
      return;
    }
    apply(change, Fence.NONE);
    if (key != null && change.isPut()) {
      fill(key, null, change.tags(), fence(), false)
          .join(); // The engine stores a null only as a loaded result.
    }
  }

  private PutOutcome tryPut(Object key, Object value, Set<String> tags, Fence fence) {
    try {
      return access
          .putIfUnchanged(key, value, fence, otherSpellingsOf(key), tags)
          .exceptionally(failure -> PutOutcome.NOT_RECORDED)
          .join();
    } catch (IllegalArgumentException rejectedByKeyValidator) {
      return PutOutcome.NOT_RECORDED;
    }
  }

  private List<Object> otherSpellingsOf(Object key) {
    List<Object> all = keys.spellingsOf(key);
    return all.subList(1, all.size());
  }
}
