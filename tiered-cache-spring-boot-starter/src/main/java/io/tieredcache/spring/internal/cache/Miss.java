package io.tieredcache.spring.internal.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.tieredcache.Lookup;
import io.tieredcache.TieredCacheException;
import io.tieredcache.spring.internal.transaction.CacheStore;
import io.tieredcache.spring.internal.transaction.Snapshot;
import io.tieredcache.spring.internal.transaction.Transaction;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.SimpleValueWrapper;

/** A read that L1 could not answer, and that may have to run its method. */
public final class Miss {
  final CacheStore store;
  final Object key;
  final Snapshot snapshot;
  final CachedMethod method;
  final TagExpression.@Nullable Bound tags;
  public final @Nullable Transaction transaction;
  private final Predicate<@Nullable Object> usable;
  private volatile boolean foundOtherType;

  Miss(
      CacheStore store,
      Object key,
      Snapshot snapshot,
      CachedMethod method,
      TagExpression.@Nullable Bound tags,
      Predicate<@Nullable Object> usable) {
    this.store = store;
    this.key = key;
    this.snapshot = snapshot;
    this.method = method;
    this.tags = tags;
    this.transaction = snapshot.scope().transaction();
    this.usable = usable;
  }

  /** Returns a miss of the same moment for another key, or null if that cannot be cached. */
  public @Nullable Miss movedTo(CacheStore otherStore, Object otherKey) {
    Object own = otherStore.keys.copyOf(otherKey);
    if (own == null) {
      return null;
    }
    Miss moved = new Miss(otherStore, own, snapshot, method, tags, usable);
    moved.foundOtherType = foundOtherType;
    return moved;
  }

  /** Reads what the transaction holds back, or else the cache. */
  @Nullable ValueWrapper lookUp() {
    try {
      store.afterFill(key).join();
      return wrap(
          transaction == null
              ? store.tiered.lookupIfPresent(key)
              : transaction.partIn(store).lookupIfPresent(key));
    } catch (TieredCacheException interruptedOrCannotSync) {
      return null;
    }
  }

  /**
   * Reads the cache, outside any transaction. The future may complete on a thread of the engine.
   */
  CompletableFuture<@Nullable ValueWrapper> lookUpAsync() {
    return store
        .afterFill(key)
        .thenCompose(ready -> store.tiered.async().lookupIfPresent(key))
        .thenApply(this::wrap)
        .exceptionallyCompose(
            failure ->
                failure.getCause() instanceof TieredCacheException
                    ? completedFuture(null)
                    : failedFuture(failure));
  }

  private @Nullable ValueWrapper wrap(Lookup<Object> found) {
    boolean missing =
        found.source() == Lookup.Source.NONE
            || (found.source() == Lookup.Source.BACKUP && !store.refreshesItself);
    return missing || !accepts(found.value()) ? null : new SimpleValueWrapper(found.value());
  }

  /** Returns whether a cached value will do. If not, this read's fill replaces it. */
  boolean accepts(@Nullable Object cached) {
    boolean accepted = usable.test(cached);
    if (!accepted) {
      foundOtherType = true;
    }
    return accepted;
  }

  /** Returns whether the method could see data from before a change to the key. */
  boolean isOvertaken() {
    return store.mayHaveChangedSince(key, snapshot.fence());
  }

  /** Returns the same of a result, whose tags count too. */
  boolean isOvertaken(@Nullable Object value) {
    Set<String> ofValue = tagsOf(value);
    return isOvertaken()
        || (ofValue != null && store.tagsMayHaveChangedSince(ofValue, snapshot.fence()));
  }

  private @Nullable Set<String> tagsOf(@Nullable Object value) {
    return tags == null ? Set.of() : tags.tryApply(value);
  }

  boolean isChangedByTransaction() {
    return transaction != null && transaction.partIn(store).hasChanged(key);
  }

  /** Returns whether the transaction may have ended the entry, by its key or by a tag. */
  boolean mayBeEndedByTransaction() {
    return transaction != null && (transaction.access.hasChangedTags() || isChangedByTransaction());
  }

  /** Returns whether the method's result is good for all, without waiting for a commit. */
  boolean readsSharedData() {
    return transaction == null
        || (transaction.seesOnlyCommittedData() && !mayBeEndedByTransaction());
  }

  /** Stores the method's result if that is safe. An outage does not fail the future. */
  public CompletableFuture<?> fill(@Nullable Object value) {
    Set<String> ofValue = tagsOf(value);
    if (snapshot.isUnknown() || ofValue == null) {
      return completedFuture(null);
    }
    return transaction == null || readsSharedData()
        ? store.fill(key, value, ofValue, snapshot.fence(), foundOtherType)
        : transaction.partIn(store).fill(key, value, ofValue, foundOtherType);
  }

  /**
   * Tells the cache that the method threw. After an outage the future yields the backup, if there
   * is one. Any other exception is the origin's answer, and ends the backup on all nodes.
   */
  public CompletableFuture<@Nullable Object> reportFailure(Throwable thrown) {
    return store.access.reportFailure(key, thrown);
  }
}
