package io.tieredcache.internal.read;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.CacheStats.Count;
import io.tieredcache.Lookup;
import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.cache.Draft;
import io.tieredcache.internal.cache.ExpiryPolicy;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.origin.FailingKeys;
import io.tieredcache.internal.write.Write;
import io.tieredcache.internal.write.WriteSender;
import io.tieredcache.spi.Change;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Ends reads that may hold leases. It stores what the origin answered under them, or gives them
 * back, and then wakes the callers.
 *
 * <p>An answer that leaves no value to store still ends the older copy: "not found", an exception
 * that is no outage, a value that cannot be stored, or one with a lifetime of zero.
 */
public final class LoadCompleter<K, V> {
  /**
   * What the origin said about one key.
   *
   * @param endsBackup whether other nodes must hear of it, since they may hold the older copy
   */
  private record Answer<K, V>(
      PendingRead<K, V> read,
      Write<K, V> write,
      @Nullable V value,
      @Nullable Failure failure,
      boolean endsBackup) {}

  private final LocalCache<K, V> cache;
  private final Node node;
  private final WriteSender<K, V> sender;
  private final FailingKeys failingKeys;

  public LoadCompleter(
      LocalCache<K, V> cache, Node node, WriteSender<K, V> sender, FailingKeys failingKeys) {
    this.cache = cache;
    this.node = node;
    this.sender = sender;
    this.failingKeys = failingKeys;
  }

  /**
   * Stores the values that a query returned.
   *
   * @param fence was taken before the query
   * @param onThrown describes what the map throws, which is the user's
   */
  void storeValues(
      List<PendingRead<K, V>> reads,
      Map<K, ? extends V> values,
      Origin<K, V> origin,
      Fence fence,
      Function<Throwable, Failure> onThrown) {
    List<Answer<K, V>> answers = new ArrayList<>(reads.size());
    for (PendingRead<K, V> read : reads) {
      try {
        V value = values.get(read.key.instance());
        Draft<V> draft =
            cache.draftOfLoaded(
                read.key,
                value,
                read.hits,
                origin.lifetime(),
                () -> tagsOf(read, origin, value),
                fence);
        if (read.overlay != null) {
          read.overlay.onLoaded(read.key, draft, read.isReload);
        }
        answers.add(answerOf(read, draft, value, null));
      } catch (RuntimeException | Error e) {
        answers.add(answerOf(read, Draft.nothing(), null, onThrown.apply(e)));
      }
    }
    store(answers);
  }

  /** A load that is given no tags keeps those that an earlier call gave the key. */
  private Collection<String> tagsOf(
      PendingRead<K, V> read, Origin<K, V> origin, @Nullable V value) {
    if (origin.tagsOf() != null) {
      return origin.tagsOf().apply(value);
    }
    if (origin.tagsOfLoader() != null) {
      return origin.tagsOfLoader().apply(read.key.instance(), value);
    }
    return read.givenTags;
  }

  /** Ends reads with an exception that is the origin's answer. */
  void failEndingBackups(List<PendingRead<K, V>> reads, Failure failure) {
    store(reads.stream().map(read -> answerOf(read, Draft.nothing(), null, failure)).toList());
  }

  private Answer<K, V> answerOf(
      PendingRead<K, V> read, Draft<V> draft, @Nullable V value, @Nullable Failure failure) {
    boolean endsBackup = read.backup != null && (value == null || draft.isNothing());
    Write<K, V> write =
        Write.storing(
            cache,
            read.key,
            draft,
            new Condition.HoldsLease(read.lease()),
            endsBackup ? Change.Kind.INVALIDATE : null);
    write.useSlot(read.slot(), node.now());
    failingKeys.forget(read.key.text());
    return new Answer<>(read, write, value, failure, endsBackup);
  }

  private void store(List<Answer<K, V>> answers) {
    List<Write<K, V>> leased = new ArrayList<>(answers.size());
    for (Answer<K, V> answer : answers) {
      if (answer.read().lease() != 0) {
        leased.add(answer.write());
      }
    }
    sender.send(leased).thenAccept(replies -> onStored(answers, replies.iterator()));
  }

  /** There is one reply for each answer that had a lease. */
  private void onStored(List<Answer<K, V>> answers, Iterator<Reply> replies) {
    List<Write<K, V>> invalidations = new ArrayList<>(0);
    for (Answer<K, V> answer : answers) {
      Reply reply = answer.read().lease() != 0 ? replies.next() : null;
      boolean missedL2 = reply == null || reply.isFailed();
      Reply.Status status = reply == null ? null : reply.status();
      answer.read().loadedUnderLock = status == Reply.Status.LOCKED;
      if (missedL2
          ? !storeInL1(answer)
          : status == Reply.Status.REFUSED || status == Reply.Status.LOCKED) {
        cache.stats.count(Count.REFUSED_FILLS);
      }
      if (missedL2 && answer.endsBackup()) {
        invalidations.add(Write.invalidating(cache, answer.read().key));
      }
    }
    if (!invalidations.isEmpty()) {
      sender.changeNow(invalidations); // Nobody waits for the bus, which may be down too.
    }
    answers.forEach(this::complete);
  }

  /** Without L2, only the slot fences the value. Returns false if a change has cancelled it. */
  private boolean storeInL1(Answer<K, V> answer) {
    PendingRead<K, V> read = answer.read();
    read.loadedUnderLock =
        (read.reply != null && read.reply.status() == Reply.Status.LOCKED)
            || node.recentChanges()
                .locks
                .mayHaveCovered(
                    cache.name, read.key.text(), answer.write().entry(), read.queriedAt);
    return read.loadsAlone || read.loadedUnderLock || answer.write().install();
  }

  private void complete(Answer<K, V> answer) {
    Failure failure = answer.failure();
    answer
        .read()
        .complete(
            failure == null
                ? new ReadResult<>(
                    answer.write().entry(), Lookup.Source.ORIGIN, answer.value(), null)
                : ReadResult.failed(failure, null));
  }

  /** Ends reads whose load has failed or was refused. All nodes then wait before they refresh. */
  void failKeepingBackups(List<PendingRead<K, V>> reads, Failure failure) {
    releaseLeases(reads, ExpiryPolicy.backOff(reads.get(0).backup, node.now()));
    for (PendingRead<K, V> read : reads) {
      if (read.backup != null) {
        failingKeys.failed(read.key.text());
      }
      read.complete(ReadResult.failed(failure, read.backup));
    }
  }

  /** Another node's load is no change, so only its record tells that the key loads again. */
  void onFoundFresh(PendingRead<K, V> read) {
    failingKeys.forget(read.key.text());
  }

  /** Ends reads with a result that says nothing about the origin. */
  void endWithoutStoring(List<PendingRead<K, V>> reads, ReadResult<V> result) {
    releaseLeases(reads, 0);
    reads.forEach(read -> read.complete(result));
  }

  @CanIgnoreReturnValue
  CompletableFuture<?> releaseLeases(List<PendingRead<K, V>> reads, long backOffMillis) {
    return node.l2()
        .execute(
            forEachLease(
                reads,
                read ->
                    new Command.ReleaseLease(
                        cache.name, read.key.text(), read.lease(), backOffMillis)));
  }

  List<Command> renewalsOf(List<PendingRead<K, V>> reads) {
    return forEachLease(
        reads, read -> new Command.RenewLease(cache.name, read.key.text(), read.lease()));
  }

  private List<Command> forEachLease(
      List<PendingRead<K, V>> reads, Function<PendingRead<K, V>, Command> command) {
    return reads.stream().filter(read -> read.lease() != 0).map(command).toList();
  }
}
