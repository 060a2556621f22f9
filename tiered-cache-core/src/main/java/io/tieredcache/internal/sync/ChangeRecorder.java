package io.tieredcache.internal.sync;

import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.collect.Lists;
import io.tieredcache.StoreException;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.runtime.Tokens;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Notes this node's own changes in the followers, and puts them on the bus.
 *
 * @param publisher null if there is no bus
 */
record ChangeRecorder(ShardSet shards, @Nullable Publisher publisher) {

  /**
   * Takes changes that a shard has numbered. Their event may wait only if another node knows of
   * them, because somebody must remember them if this node dies and a failover then loses them.
   */
  void recordNumbered(
      int shard, long term, long number, List<Change> changes, boolean othersWereTold) {
    Event event = new Event(shard, term, number, System.currentTimeMillis(), changes);
    shards.get(shard).follower().onOwnChanges(event);
    if (publisher != null && othersWereTold) {
      publisher.publishSoon(event);
    } else if (publisher != null) {
      publisher.publish(event);
    }
  }

  /** Takes changes that Redis did not, and completes when the bus has them. */
  CompletableFuture<Void> recordWithoutRedis(List<Change> changes, StoreException cause) {
    List<CompletableFuture<Void>> published = new ArrayList<>();
    for (List<Change> part : Lists.partition(changes, Store.MAX_BATCH)) {
      Event event = new Event(0, 0, Tokens.next(), System.currentTimeMillis(), List.copyOf(part));
      shards.addToBacklogs(Backlog.Source.local(event.number()), event);
      published.add(
          publisher == null
              ? failedFuture(new IllegalStateException("no bus, such as Kafka, is configured"))
              : publisher.publish(event));
    }
    return Futures.all(published)
        .exceptionally(
            failure -> {
              throw new StoreException(
                  "The change may not be recorded. %s; nor did the bus take it: %s"
                      .formatted(cause.getMessage(), Text.reasonOf(Futures.unwrap(failure))),
                  cause);
            });
  }

  /**
   * Tells other sites of an atomic call that got no answer, and so may have taken effect. If it
   * did, this site has it in its log; if not, its record must stay. So the event gets number 0,
   * which every Redis in this term counts as its own and does not import.
   */
  void recordUnknownOutcome(int shard, Command failed) {
    boolean isAtomic =
        failed.condition() instanceof Condition.HoldsLease
            || failed.condition() instanceof Condition.HasVersion
            || failed.condition() instanceof Condition.FitsReply;
    long term = shards.get(shard).follower().place().term();
    if (publisher != null && isAtomic && failed.loggedAs() != null && term != 0) {
      Change change = new Change(Change.Kind.INVALIDATE, failed.cache(), failed.key());
      publisher.publish(new Event(shard, term, 0, System.currentTimeMillis(), List.of(change)));
    }
  }

  /** A new term may lack this node's changes, and a replay finds only those that the bus has. */
  void addUnconfirmedToBacklog(int shard) {
    for (Event event : publisher == null ? List.<Event>of() : publisher.unconfirmed()) {
      List<Change> changes = shards.changesByShard(event).get(shard);
      shards
          .get(shard)
          .follower()
          .addToBacklog(Backlog.Source.local(event.number()), event, changes);
    }
  }
}
