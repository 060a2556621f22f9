package io.tieredcache.internal.transaction;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.CallOptions;
import io.tieredcache.adapter.Decision;
import io.tieredcache.adapter.EntryAccess.Isolation;
import io.tieredcache.adapter.Update;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Caller;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.read.ReadPath;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.write.AtomicUpdater;
import io.tieredcache.internal.write.Updater;
import io.tieredcache.internal.write.WritePath;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The updates that a transaction makes. One that waited for the commit could not be atomic across
 * nodes, so most take effect at once. Two kinds become changes of the transaction instead: those of
 * an entry that it has changed, by key or by tag, and those that stand for a write to the origin.
 *
 * @param reads reads as the transaction does
 * @param writes holds changes back for the transaction
 */
public record TransactionalUpdater<K, V>(
    PendingChanges<K, V> part,
    AtomicUpdater<K, V> atomic,
    ReadPath<K, V> reads,
    WritePath<K, V> writes)
    implements Updater<K, V> {

  @Override
  public CompletableFuture<Update<V>> update(
      Caller caller, K key, Isolation isolation, Function<@Nullable V, Update<V>> function) {
    Decision<K, V> decision = Decision.of(function);
    CacheKey<K> mapped = part.target.cache().keys.toStore(requireNonNull(key, "key"));
    if (part.hasChanged(key)) {
      return updateOwnView(mapped, part.find(key), decision);
    }
    if (decision.followsOrigin()) {
      // Only an adapter's blocking call gets here.
      return updateOwnView(mapped, reads.findFresh(mapped), decision);
    }
    AtomicBoolean isEnded = new AtomicBoolean();
    Predicate<Entry<V>> byTag =
        entry -> {
          isEnded.set(part.hasChangedTagOf(entry));
          return isEnded.get();
        };
    return atomic
        .updateUnless(byTag, caller, key, isolation, function)
        .thenCompose(
            update ->
                isEnded.get()
                    ? updateOwnView(mapped, part.find(mapped.instance()), decision)
                    : completedFuture(update));
  }

  private CompletableFuture<Update<V>> updateOwnView(
      CacheKey<K> mapped, @Nullable Entry<V> current, Decision<K, V> decision) {
    LocalCache<K, V> cache = part.target.cache();
    decision.onRead(
        new Decision.Reading<>(
            () -> cache.keys.defensiveCopy(mapped), () -> cache.values.valueOf(current), 0, 0));
    Update<V> update = decision.apply(cache.values.valueOf(current));
    return hold(mapped, update, current).thenApply(held -> update);
  }

  private CompletableFuture<?> hold(CacheKey<K> key, Update<V> update, @Nullable Entry<V> current) {
    return switch (update.action()) {
      case KEEP, CLAIM, TOUCH -> Futures.done();
      case REMOVE -> writes.invalidate(List.of(key.instance()));
      case FILL -> holdFill(key, update);
      case PUT, AMEND ->
          writes.put(
              key.instance(),
              requireNonNull(update.value(), "value"),
              () -> optionsOf(update, current));
    };
  }

  private CompletableFuture<?> holdFill(CacheKey<K> key, Update<V> update) {
    LocalCache<K, V> cache = part.target.cache();
    V value = requireNonNull(update.value());
    try {
      return part.holdFill(
          new HeldValue<>(key, cache.draft(key, value, update.timeToLive(), List.of(), null)));
    } catch (IllegalArgumentException unstorable) {
      cache.stats.countUncached(value, unstorable);
      return Futures.done();
    }
  }

  private CallOptions optionsOf(Update<V> update, @Nullable Entry<V> current) {
    Duration life = update.timeToLive();
    if (life == null && update.action() == Update.Action.AMEND && current != null) {
      life = Duration.ofMillis(Math.max(0, current.deadline - part.target.node().now()));
    }
    CallOptions options =
        CallOptions.defaults().withTags(current == null ? List.of() : current.givenTags());
    return life == null ? options : options.withLifetime(life);
  }
}
