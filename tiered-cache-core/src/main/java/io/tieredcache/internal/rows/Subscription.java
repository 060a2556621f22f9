package io.tieredcache.internal.rows;

import static io.tieredcache.internal.l2.L2.INTERNAL_CACHE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.adapter.RowSubscriber;
import io.tieredcache.internal.format.Body;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Tokens;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * This node's part in following the rows for one subscriber: the lease on that work, and its
 * progress. Both are records of the internal cache, which no other site hears of. The lease only
 * saves work; nothing goes wrong if two nodes think that they have it.
 */
final class Subscription {
  private static final int FORMAT = Body.fingerprint("rows-1");

  /** The progress of a mapping that no node has any more goes away after this time. */
  private static final long KEEP_MILLIS = Duration.ofDays(30).toMillis();

  final RowSubscriber subscriber;
  final UnseenTables unseenTables;

  private final String leaseKey;
  private final String progressKey;
  private final long token = Tokens.next();
  private final L2 l2;
  private final Clock clock;

  /** Null until a node of this site has started, and this node has heard of that. */
  private volatile @Nullable Progress progress;

  private volatile boolean working;
  private volatile long answeredAt;
  private @Nullable Progress goal;

  Subscription(RowSubscriber subscriber, String source, L2 l2, Clock clock) {
    this.subscriber = subscriber;
    unseenTables = new UnseenTables(subscriber);
    this.l2 = l2;
    this.clock = clock;
    String name =
        Hashing.sha256().hashString(source + '\n' + subscriber.description(), UTF_8).toString();
    leaseKey = "rows-lease:" + name;
    progressKey = "rows:" + name;
    answeredAt = clock.now();
  }

  boolean isWorking() {
    return working;
  }

  @Nullable Progress progress() {
    return progress;
  }

  /** Takes or renews the lease if that is possible, and otherwise learns how far its holder is. */
  CompletableFuture<Void> claim() {
    List<Command> commands = new ArrayList<>(3);
    commands.add(
        new Command.GetOrLease(INTERNAL_CACHE, leaseKey, token, Command.GetOrLease.ALWAYS, false));
    commands.add(new Command.Get(INTERNAL_CACHE, progressKey));
    if (working) {
      commands.add(new Command.RenewLease(INTERNAL_CACHE, leaseKey, token));
    }
    return l2.execute(commands).thenAccept(replies -> onClaimed(replies.get(0), replies.get(1)));
  }

  private void onClaimed(Reply lease, Reply stored) {
    if (lease.isFailed() || stored.isFailed()) {
      // Without Redis nobody can tell whether the holder lives, so all nodes work through the bus.
      working |= progress != null && clock.now() - answeredAt > Command.LEASE_MILLIS;
      return;
    }
    answeredAt = clock.now();
    StoredRecord record = stored.record();
    if (!working && record != null && Body.inspect(record, FORMAT) == Body.Content.VALUE) {
      resumeAt(Progress.decode(record.bytes(), record.bodyOffset() + Body.HEADER_BYTES));
    }
    working = !lease.isLeasedByOther(); // A full Redis grants no lease, and so stops nobody.
  }

  /** Shares the progress. If that fails, a successor just starts from an earlier one. */
  @CanIgnoreReturnValue
  CompletableFuture<Reply> save() {
    byte[] body = Body.wrap(FORMAT, requireNonNull(progress).encode());
    return l2.execute(
        new Command.Put(INTERNAL_CACHE, progressKey, body, KEEP_MILLIS, 0, Condition.NONE, null));
  }

  /** Lets another node take over at once, from where this one is. */
  CompletableFuture<Reply> handOver() {
    working = false;
    Command release = new Command.ReleaseLease(INTERNAL_CACHE, leaseKey, token, 0);
    return progress == null
        ? l2.execute(release)
        : save().thenCompose(saved -> l2.execute(release));
  }

  /** Goes on from where another node has come to, or from where a clear has covered all. */
  void resumeAt(Progress place) {
    progress = place;
    goal = null;
  }

  /** Notes an end of the log. The subscription counts as behind until it has come that far. */
  void aimAt(Progress end) {
    if (goal == null) {
      goal = end;
    }
    advanceTo(Map.of());
  }

  /** Notes that all entries before these offsets have been dealt with. */
  void advanceTo(Map<String, Long> reached) {
    Progress next = requireNonNull(progress).advancedTo(reached);
    if (goal != null && next.hasReached(goal)) {
      next = new Progress(next.offsets(), goal.currentAt());
      goal = null;
    }
    progress = next;
  }
}
