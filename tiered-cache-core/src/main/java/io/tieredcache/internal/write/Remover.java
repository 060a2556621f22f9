package io.tieredcache.internal.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.CacheStats.Count;
import io.tieredcache.StoreException;
import io.tieredcache.adapter.Decision;
import io.tieredcache.adapter.Update;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Caller;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.runtime.Text;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs an update that {@linkplain Decision#alwaysRemoves always removes}. L2 removes the record and
 * returns it in one step, so removals of a busy key neither conflict nor wait in line.
 */
record Remover<K, V>(LocalCache<K, V> cache, Node node, WriteSender<K, V> sender) {
  /**
   * Removes the key, and gives the decision the value that it had.
   *
   * @param otherwise runs the update in the usual way, if the record is too large to be returned
   */
  CompletableFuture<Update<V>> remove(
      Caller caller,
      CacheKey<K> key,
      Decision<K, V> decision,
      Supplier<CompletableFuture<Update<V>>> otherwise) {
    cache.checkOpen();
    long sentAt = node.now();
    return sender
        .send(List.of(Write.removingAndReturning(cache, key)))
        .thenComposeAsync(
            replies ->
                replies.get(0).status() == Reply.Status.REFUSED
                    ? otherwise.get()
                    : completedFuture(decision.apply(removedValue(key, replies.get(0), sentAt))),
            caller);
  }

  private @Nullable V removedValue(CacheKey<K> key, Reply reply, long sentAt) {
    if (reply.isFailed()) {
      throw unknownOutcome(cache, key, reply);
    }
    StoredRecord record = reply.record();
    if (record == null || !record.hasBody() || record.freshUntil() <= reply.storeTime()) {
      return null;
    }
    var removed = cache.values.read(key, reply, sentAt);
    if (removed == null) {
      cache.stats.count(Count.UNREADABLE_RECORDS);
    }
    return removed == null ? null : removed.value();
  }

  /** Drops a key whose update got no answer, and returns the exception for its caller. */
  static <K> StoreException unknownOutcome(LocalCache<K, ?> cache, CacheKey<K> key, Reply failed) {
    cache.l1.drop(key.instance());
    return new StoreException(
        "Key %s of %s may or may not have been updated: %s"
            .formatted(
                Text.quote(key.text()), cache, requireNonNull(failed.failure()).getMessage()),
        failed.failure());
  }
}
