package io.tieredcache.internal.write;

import static java.util.Objects.requireNonNull;

import io.tieredcache.CacheStats.Count;
import io.tieredcache.StoreException;
import io.tieredcache.adapter.Decision;
import io.tieredcache.adapter.Decision.IfMissing;
import io.tieredcache.adapter.EntryAccess.Isolation;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.Update;
import io.tieredcache.adapter.Update.Action;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Caller;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.cache.ValueMapper.Decoded;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.Watchdog;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.runtime.Tokens;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads a key, lets a function decide, and writes, in one step that is atomic across nodes. A
 * present value is replaced only if it still has the version that was read. A missing one is leased
 * first. If either condition fails, all is repeated. An update that overtakes a load writes under
 * that load's own lease, which ends it.
 */
public final class AtomicUpdater<K, V> implements Updater<K, V> {
  private final LocalCache<K, V> cache;
  private final Node node;
  private final ChangeOrder order;
  private final WriteSender<K, V> sender;
  private final Remover<K, V> remover;
  private final long timeoutMillis;

  public AtomicUpdater(
      LocalCache<K, V> cache,
      Node node,
      ChangeOrder order,
      WriteSender<K, V> sender,
      long timeoutMillis) {
    this.cache = cache;
    this.node = node;
    this.order = order;
    this.sender = sender;
    this.remover = new Remover<>(cache, node, sender);
    this.timeoutMillis = timeoutMillis;
  }

  @Override
  public CompletableFuture<Update<V>> update(
      Caller caller, K key, Isolation isolation, Function<@Nullable V, Update<V>> function) {
    return updateUnless(entry -> false, caller, key, isolation, function);
  }

  /** Keeps an entry that passes the test, without running the function. */
  public CompletableFuture<Update<V>> updateUnless(
      Predicate<Entry<V>> isSpared,
      Caller caller,
      K key,
      Isolation isolation,
      Function<@Nullable V, Update<V>> function) {
    Call call = new Call(caller, cache.keys.toStore(key), isolation, function, isSpared);
    List<String> texts = List.of(call.key.text());
    Supplier<CompletableFuture<Update<V>>> start =
        call.decision.alwaysRemoves()
            ? () -> remover.remove(caller, call.key, call.decision, call::start)
            : call::start;
    return caller.isBlocking()
        ? order.startBlocking(texts, caller, start)
        : order.startAsync(texts, caller, start, () -> {});
  }

  /** One update. Its steps run one after another on its caller, so its state needs no lock. */
  private final class Call {
    private final Caller caller;
    private final CacheKey<K> key;
    private final Decision<K, V> decision;
    private final Predicate<Entry<V>> isSpared;
    private final boolean replacesUnreadable;
    private final long startedAt = node.now();
    private final CompletableFuture<Update<V>> result = new CompletableFuture<>();
    private LocalTier<K, V>.@Nullable Slot slot;
    private Isolation isolation;
    private long lease;
    private long claim;
    private boolean queued;

    /** Precedes the read that the function is given, since a tag may end that value too. */
    private Fence fence = cache.tagger.fence();

    Call(
        Caller caller,
        CacheKey<K> key,
        Isolation isolation,
        Function<@Nullable V, Update<V>> function,
        Predicate<Entry<V>> isSpared) {
      this.isSpared = isSpared;
      this.caller = caller;
      this.key = key;
      this.isolation = isolation;
      this.decision = Decision.of(function);
      this.replacesUnreadable = function instanceof Decision;
      this.claim = decision.claim();
    }

    CompletableFuture<Update<V>> start() {
      runStep(
          () -> {
            Entry<V> entry =
                isolation == Isolation.LOCAL_FIRST ? cache.l1.findValue(key.instance()) : null;
            if (node.trust().isFresh(entry)) {
              decide(entry, cache.values.valueOf(entry), true);
            } else if (decision.ifMissing() == IfMissing.WAIT) {
              waitInQueue();
            } else {
              read();
            }
          });
      return result;
    }

    private void waitInQueue() {
      queued = true;
      CompletableFuture<?> before = order.updates.join(key.text(), result, caller);
      if (before == null) {
        read();
        return;
      }
      Watchdog.Watch watch =
          node.watchdog()
              .watch(
                  deadline(),
                  List::of,
                  () -> later(() -> result.completeExceptionally(timedOut())));
      before.whenComplete(
          (update, failure) -> {
            if (watch.end()) {
              later(this::read);
            }
          });
    }

    private void read() {
      fence = cache.tagger.fence();
      slot = cache.l1.reserve(key.instance());
      long margin = isolation == Isolation.LEASED ? Command.GetOrLease.ALWAYS : 0;
      ask(
          claim != 0 || decision.ifMissing() == IfMissing.SKIP
              ? new Command.Get(cache.name, key.text())
              : new Command.GetOrLease(cache.name, key.text(), Tokens.next(), margin, false),
          this::examine);
    }

    /** Sends a read, and then runs the step with its reply and the time at which it was sent. */
    private void ask(Command read, ObjLongConsumer<Reply> step) {
      long sentAt = node.now();
      node.l2()
          .execute(read)
          .thenAccept(
              reply -> {
                lease = reply.lease();
                later(
                    () -> {
                      if (awaitsCommit(reply)) {
                        retry(true);
                      } else {
                        step.accept(requireAnswered(reply), sentAt);
                      }
                    });
              });
    }

    /** A transaction locks a key only while it commits, so a lock is waited for as a lease is. */
    private boolean awaitsCommit(Reply reply) {
      return reply.status() == Reply.Status.LOCKED && decision.ifMissing() == IfMissing.WAIT;
    }

    private Reply requireAnswered(Reply reply) {
      return switch (reply.status()) {
        case FAILED -> throw refusal(String.valueOf(requireNonNull(reply.failure()).getMessage()));
        case FULL -> throw refusal("Redis is full");
        case LOCKED -> throw refusal("it is locked");
        default -> reply;
      };
    }

    private void examine(Reply reply, long sentAt) {
      StoredRecord record = reply.record();
      boolean fresh = record != null && record.hasBody() && record.freshUntil() > reply.storeTime();
      if (!fresh && decision.ifMissing() == IfMissing.SKIP) {
        finish(Update.keep());
      } else if (secureLease(record == null ? 0 : record.leaseToken(), fresh)) {
        Decoded<V> current = fresh ? cache.values.read(key, reply, sentAt) : null;
        if (current != null) {
          decide(current.entry(), current.value(), false);
        } else if (!fresh || mayReplaceUnreadable()) {
          decide(null, null, false);
        }
      }
    }

    /** Returns whether the update has the lease or needs none. If not, it starts over. */
    private boolean secureLease(long holder, boolean fresh) {
      if (claim != 0) {
        lease = holder == claim ? claim : 0;
        claim = 0;
        if (lease == 0) {
          retry(false);
          return false;
        }
      } else if (lease == 0 && (!fresh || isolation == Isolation.LEASED)) {
        if (decision.ifMissing() != IfMissing.OVERTAKE || holder == 0) {
          retry(true);
          return false;
        }
        lease = holder;
      }
      return true;
    }

    /** An unreadable record counts as missing, so replacing it takes the lease too. */
    private boolean mayReplaceUnreadable() {
      cache.stats.count(Count.UNREADABLE_RECORDS);
      if (!replacesUnreadable) {
        throw refusal("its record is corrupt or of another shape; invalidate it or put a value");
      }
      if (lease != 0 || decision.ifMissing() == IfMissing.SKIP) {
        return true;
      }
      isolation = Isolation.LEASED;
      retry(false);
      return false;
    }

    private void decide(@Nullable Entry<V> current, @Nullable V value, boolean fromL1) {
      boolean present = current != null && current.hasValue();
      long version = present ? requireNonNull(current).version : 0;
      decision.onRead(
          new Decision.Reading<>(
              () -> cache.keys.defensiveCopy(key),
              () -> cache.values.valueOf(current),
              version,
              lease));
      Update<V> update =
          current != null && isSpared.test(current)
              ? Update.keep()
              : order.updates.runFunction(
                  key.text(), result, caller, () -> applyRenewingLease(value));
      Action action = update.action();
      if (action == Action.CLAIM && lease != 0) {
        Command mark = new Command.RenewLease(cache.name, key.text(), lease, 0);
        lease = 0;
        node.l2().execute(mark).thenRun(() -> later(() -> finish(update)));
      } else if (action == Action.KEEP
          || action == Action.CLAIM
          || (action == Action.TOUCH && !present)) {
        alignL1(current);
        finish(update);
      } else if (action == Action.AMEND && fromL1) {
        amendAtSharedDeadline(update, requireNonNull(current));
      } else {
        commit(update, current);
      }
    }

    private Update<V> applyRenewingLease(@Nullable V value) {
      if (lease == 0) {
        return decision.apply(value);
      }
      List<Command> renewal = List.of(new Command.RenewLease(cache.name, key.text(), lease));
      Watchdog.Watch watch = node.watchdog().watch(deadline(), () -> renewal, () -> {});
      try {
        return decision.apply(value);
      } finally {
        watch.end();
      }
    }

    /** Makes L1 agree with what the caller was told, also if Redis has evicted the record. */
    private void alignL1(@Nullable Entry<V> current) {
      if (slot != null && !slot.isLive()) {
        cache.l1.drop(key.instance()); // The entry that a put has replaced may still answer.
      } else if (slot != null && current != null) {
        slot.install(current);
      } else if (slot != null && node.trust().isFresh(cache.l1.find(key.instance()))) {
        slot.replace(null);
      }
    }

    /** Another node may have extended the value's life, which is no change, so L1 does not know. */
    private void amendAtSharedDeadline(Update<V> update, Entry<V> copy) {
      ask(
          new Command.Get(cache.name, key.text()),
          (reply, sentAt) -> {
            StoredRecord record = reply.record();
            if (record == null || record.version() != copy.version) {
              retry(false);
            } else {
              commit(
                  update,
                  cache.values.retimed(copy, sentAt + record.freshUntil() - reply.storeTime()));
            }
          });
    }

    private void commit(Update<V> update, @Nullable Entry<V> current) {
      Write<K, V> write;
      try {
        write = Write.updating(cache, key, update, current, lease, fence, node.now());
      } catch (RuntimeException e) {
        invalidateInstead(update, e);
        return;
      }
      slot = slot != null ? slot : cache.l1.reserve(key.instance());
      write.useSlot(slot, node.now());
      sender
          .send(List.of(write))
          .thenAccept(replies -> later(() -> conclude(update, write, replies.get(0))));
    }

    /** The value cannot be stored, but the origin may have it, so the old one must go. */
    private void invalidateInstead(Update<V> update, RuntimeException why) {
      releaseLeaseAndSlot();
      boolean loaded = update.action() == Action.FILL;
      if (loaded) {
        cache.stats.countUncached(requireNonNull(update.value()), why);
      }
      CompletableFuture<Void> removed = sender.changeNow(List.of(Write.invalidating(cache, key)));
      CompletableFuture<Update<V>> outcome =
          loaded ? removed.handle((done, failure) -> update) : Futures.failAfter(removed, why);
      outcome.whenCompleteAsync((value, failure) -> Futures.forward(outcome, result), caller);
    }

    private void conclude(Update<V> update, Write<K, V> write, Reply reply) {
      if (reply.isDone()) {
        lease = 0;
        if (update.value() != null && write.entry() != null) {
          decision.onStored(() -> cache.values.valueOf(write.entry()));
        }
        finish(update);
      } else if (update.action() == Action.TOUCH) {
        finish(update);
      } else if (update.action() == Action.FILL) {
        cache.stats.count(Count.REFUSED_FILLS);
        finish(update);
      } else if (reply.status() == Reply.Status.REFUSED || awaitsCommit(reply)) {
        lease = 0;
        retry(awaitsCommit(reply));
      } else if (reply.status() == Reply.Status.FULL) {
        throw refusal("Redis is full");
      } else if (reply.status() == Reply.Status.LOCKED) {
        throw refusal("one of its tags is locked");
      } else {
        throw Remover.unknownOutcome(cache, key, reply);
      }
    }

    private void finish(Update<V> update) {
      releaseLeaseAndSlot();
      result.complete(update);
    }

    private void retry(boolean afterPause) {
      releaseLeaseAndSlot();
      if (node.now() >= deadline()) {
        throw timedOut();
      } else if (!queued) {
        waitInQueue();
      } else if (afterPause) {
        node.scheduler().retries().retry(node.now() - startedAt, () -> later(this::read));
      } else {
        read();
      }
    }

    private void later(Runnable step) {
      caller.execute(() -> runStep(step));
    }

    private void runStep(Runnable step) {
      try {
        cache.checkOpen();
        step.run();
      } catch (RuntimeException | Error e) {
        releaseLeaseAndSlot();
        result.completeExceptionally(e);
      }
    }

    private void releaseLeaseAndSlot() {
      if (lease != 0) {
        node.l2().execute(new Command.ReleaseLease(cache.name, key.text(), lease, 0));
        lease = 0;
      }
      if (slot != null) {
        slot.release();
        slot = null;
      }
    }

    private long deadline() {
      return startedAt + timeoutMillis;
    }

    private StoreException timedOut() {
      return refusal("others kept it busy for " + timeoutMillis + " ms (loadTimeout)");
    }

    private StoreException refusal(String why) {
      return new StoreException(
          "Key %s of %s was not updated: %s".formatted(Text.quote(key.text()), cache, why), null);
    }
  }
}
