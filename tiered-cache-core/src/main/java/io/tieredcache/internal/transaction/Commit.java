package io.tieredcache.internal.transaction;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.adapter.CacheAccess.FillOption;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.TransactionAccess.Failure;
import io.tieredcache.internal.cache.Draft;
import io.tieredcache.internal.format.Body;
import io.tieredcache.internal.l1.EntryTags;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.tag.Tagging;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What is left to do in one cache once a transaction has ended. */
record Commit<K, V>(
    Participant<K, V> target,
    Fence fence,
    LockSet<K> locks,
    List<K> expired,
    List<HeldValue<K, V>> puts,
    List<HeldValue<K, V>> fills) {

  private static final Set<FillOption> FILL =
      Set.of(FillOption.LOCAL_IN_OUTAGE, FillOption.AFTER_MISS);
  private static final Set<FillOption> REPLACE =
      Set.of(FillOption.LOCAL_IN_OUTAGE, FillOption.OVERWRITE);

  /**
   * Applies it all, and yields why the changes could not be recorded, or null. The values are
   * prepared on this thread, since their codec may need its persistence context.
   */
  CompletableFuture<@Nullable Failure> apply() {
    CompletableFuture<Void> changed =
        CompletableFuture.allOf(
            locks.unlock(target.cache().steps),
            LockSet.catching(() -> target.writes().expireAll(expired)));
    List<Supplier<CompletableFuture<?>>> stores = new ArrayList<>();
    for (HeldValue<K, V> put : puts) {
      Draft<V> draft = put.toStore.get();
      stores.add(() -> store(put, draft));
    }
    for (HeldValue<K, V> fill : fills) {
      Draft<V> draft = fill.toStore.get();
      stores.add(() -> fill(target, fill, draft, fence));
    }
    CompletableFuture<@Nullable Failure> outcome =
        changed.handle((done, thrown) -> thrown == null ? null : failureOf(thrown));
    if (stores.isEmpty()) {
      return outcome;
    }
    // A value that is not stored only costs a load, since its key has been invalidated.
    return outcome
        .thenComposeAsync(
            ended -> Futures.all(stores.stream().map(Supplier::get).toList()), target.cache().steps)
        .handle((stored, thrown) -> outcome.join());
  }

  private CompletableFuture<?> store(HeldValue<K, V> put, @Nullable Draft<V> draft) {
    Fence since = requireNonNull(put.watch).end();
    // Only a load may store "not found".
    return draft == null || draft.isNothing() || since.isNone() || Body.isAbsence(draft.body())
        ? completedFuture(false)
        : target
            .fencedWrites()
            .putIfUnchanged(put.key, withFencedTags(target, draft, fence), since, List.of());
  }

  static <K, V> CompletableFuture<?> fill(
      Participant<K, V> target, HeldValue<K, V> fill, @Nullable Draft<V> draft, Fence fence) {
    return draft == null || target.cache().isClosed()
        ? completedFuture(false)
        : target
            .fencedWrites()
            .fill(
                fill.key,
                withFencedTags(target, draft, fence),
                fence,
                fill.overwrites ? REPLACE : FILL);
  }

  /** The value may be as old as its transaction, so its tags must not have changed since then. */
  private static <V> Draft<V> withFencedTags(
      Participant<?, V> target, Draft<V> draft, Fence fence) {
    Tagging tagging = draft.tagging();
    if (tagging == null) {
      return draft;
    }
    EntryTags tags =
        target
            .node()
            .recentChanges()
            .watchTags(tagging.tags().names(), tagging.tags().given().size(), fence);
    return new Draft<>(
        draft.body(),
        draft.shared(),
        draft.weight(),
        draft.life(),
        draft.keptFor(),
        new Tagging(tags, () -> true));
  }

  private Failure failureOf(Throwable thrown) {
    K key = locks.sample();
    return new Failure(
        target.cache().name,
        key == null && !expired.isEmpty() ? expired.get(0) : key,
        Futures.unwrap(thrown) instanceof RuntimeException cause
            ? cause
            : new IllegalStateException(thrown));
  }
}
