package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;

import io.tieredcache.Lookup;
import io.tieredcache.StoreException;
import io.tieredcache.adapter.Decision;
import io.tieredcache.adapter.Decision.IfMissing;
import io.tieredcache.adapter.EntryAccess.Isolation;
import io.tieredcache.adapter.Update;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Op;
import io.tieredcache.internal.l2.Watchdog;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.runtime.Tokens;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One atomic read-decide-write of a key. A present value is replaced only if it still has the
 * version that was read; a missing one is leased first. If either condition fails, all is repeated.
 * Updates of one key on one node take turns, so that only nodes compete.
 *
 * <p>An update that overtakes a load writes under that load's own lease, which ends it.
 */
final class AtomicUpdate<K, V> {
  private final Engine<K, V> engine;
  private final Caller caller;
  private final Function<@Nullable V, Update<V>> function;
  private final @Nullable Decision<K, V> decision;
  private final IfMissing ifMissing;
  private final K key;
  private final String text;
  private final long startedAt;
  private final CompletableFuture<Update<V>> result = new CompletableFuture<>();

  private LocalTier<K, V>.@Nullable Slot slot;
  private Isolation isolation;
  private long lease;
  private long claim;
  private boolean queued;

  @SuppressWarnings(
      "unchecked") // A decision is made for the keys of the cache that it is given to.
  AtomicUpdate(
      Engine<K, V> engine,
      Caller caller,
      K key,
      Isolation isolation,
      Function<@Nullable V, Update<V>> function) {
    this.engine = engine;
    this.caller = caller;
    this.isolation = isolation;
    this.function = function;
    this.decision = function instanceof Decision ? (Decision<K, V>) function : null;
    this.ifMissing = decision == null ? IfMissing.WAIT : decision.ifMissing();
    this.claim = decision == null ? 0 : decision.claim();
    this.text = engine.textOfStorable(key);
    this.key = engine.keys.own(key, text);
    this.startedAt = engine.clock.now();
  }

  CompletableFuture<Update<V>> start() {
    return caller.thread() == null
        ? engine.order.enter(List.of(text), caller, this::begin, () -> {})
        : engine.afterEarlierChanges(List.of(text), caller, this::begin);
  }

  private CompletableFuture<Update<V>> begin() {
    guarded(
        () -> {
          Entry<V> entry = isolation == Isolation.LOCAL_FIRST ? engine.findFresh(key) : null;
          if (entry != null && entry.hasValue()) {
            decide(Found.of(entry, Lookup.Source.L1));
          } else if (ifMissing != IfMissing.WAIT) {
            read();
          } else {
            takeTurn();
          }
        });
    return result;
  }

  private void guarded(Runnable step) {
    try {
      engine.checkOpen();
      step.run();
    } catch (RuntimeException | Error e) {
      letGo();
      result.completeExceptionally(e);
    }
  }

  private void later(Runnable step) {
    caller.execute(() -> guarded(step));
  }

  private void letGo() {
    if (lease != 0) {
      engine.shared.execute(List.of(Op.release(engine.name, text, lease, 0)), () -> {});
      lease = 0;
    }
    if (slot != null) {
      slot.release();
      slot = null;
    }
  }

  private void takeTurn() {
    queued = true;
    CompletableFuture<?> before = engine.turns.enter(key, result, caller.thread());
    if (before == null) {
      read();
      return;
    }
    Watchdog.Watch watch =
        engine.node.watchdog.watch(
            deadline(), List::of, () -> later(() -> result.completeExceptionally(timedOut())));
    before.whenComplete(
        (update, failure) -> {
          if (watch.end()) {
            later(this::read);
          }
        });
  }

  private long deadline() {
    return startedAt + engine.loadTimeoutMillis;
  }

  private StoreException timedOut() {
    return refusal("others kept it busy for " + engine.loadTimeoutMillis + " ms (loadTimeout)");
  }

  private StoreException refusal(String why) {
    return new StoreException(
        "Key %s of %s was not updated: %s".formatted(Text.quote(text), engine.subject, why), null);
  }

  private void read() {
    slot = engine.local.reserve(key);
    long margin = isolation == Isolation.LEASED ? Op.ALWAYS : 0;
    ask(
        claim != 0 || ifMissing == IfMissing.SKIP
            ? Op.peek(engine.name, text)
            : Op.readOrLease(engine.name, text, Tokens.next(), margin),
        this::examine);
  }

  /** Sends a read, and then runs the step with it and the time at which it was sent. */
  private void ask(Op op, ObjLongConsumer<Op> step) {
    long sentAt = engine.clock.now();
    engine.shared.execute(
        List.of(op),
        () ->
            caller.execute(
                () -> {
                  lease = op.isLeased() ? op.token : 0;
                  guarded(
                      () -> {
                        checkAnswered(op);
                        step.accept(op, sentAt);
                      });
                }));
  }

  private void checkAnswered(Op op) {
    switch (op.status) {
      case FAILED -> throw refusal(String.valueOf(requireNonNull(op.failure).getMessage()));
      case FULL -> throw refusal("Redis is full");
      case LOCKED -> throw refusal("it is locked");
      default -> {}
    }
  }

  private void examine(Op op, long sentAt) {
    StoredRecord record = op.record;
    long holder = record == null ? 0 : record.leaseToken();
    boolean fresh = record != null && record.hasBody() && record.freshUntil() > op.storeTime;
    if (!fresh && ifMissing == IfMissing.SKIP) {
      finish(Update.keep());
      return;
    }
    if (claim != 0) {
      lease = holder == claim ? claim : 0;
      claim = 0;
      if (lease == 0) {
        retry(0);
        return;
      }
    } else if (lease == 0 && (!fresh || isolation == Isolation.LEASED)) {
      if (ifMissing != IfMissing.OVERTAKE || holder == 0) {
        retry(Pauses.after(engine.clock.now() - startedAt));
        return;
      }
      lease = holder;
    }
    Found<V> found = fresh ? engine.values.read(key, op, sentAt) : Found.nothing();
    if (found == null) {
      engine.counters.unreadableRecords.increment();
      if (decision == null) {
        throw refusal("its record is corrupt or of another shape; invalidate it or put a value");
      }
      if (lease == 0 && ifMissing != IfMissing.SKIP) {
        // What is missing is leased, so that the function runs on one node at a time.
        isolation = Isolation.LEASED;
        retry(0);
        return;
      }
    }
    decide(found != null ? found : Found.nothing());
  }

  private void retry(long pause) {
    letGo();
    if (engine.clock.now() >= deadline()) {
      throw timedOut();
    }
    if (!queued) {
      takeTurn();
    } else if (pause == 0) {
      read();
    } else {
      engine.node.pause(pause, () -> later(this::read));
    }
  }

  private void decide(Found<V> found) {
    Entry<V> current = found.entry();
    if (decision != null) {
      long version = current != null && current.hasValue() ? current.version() : 0;
      decision.onRead(
          new Decision.Reading<>(
              () -> engine.keys.own(key, text), () -> copyOf(current), version, lease));
    }
    Update<V> update = engine.turns.deciding(key, () -> apply(engine.values.valueOf(found)));
    if (update.action() == Update.Action.CLAIM && lease != 0) {
      Op mark = Op.renew(engine.name, text, lease);
      mark.millis = 0;
      lease = 0;
      engine.shared.execute(List.of(mark), () -> later(() -> finish(update)));
    } else if (changesNothing(update, current)) {
      keep(current);
      finish(update);
    } else if (update.action() == Update.Action.AMEND && found.source() == Lookup.Source.L1) {
      amendAtSharedDeadline(update, requireNonNull(current));
    } else {
      commit(update, current);
    }
  }

  private @Nullable V copyOf(@Nullable Entry<V> entry) {
    return entry == null ? null : engine.values.valueOf(entry);
  }

  private boolean changesNothing(Update<V> update, @Nullable Entry<V> current) {
    return switch (update.action()) {
      case KEEP, CLAIM -> true;
      case TOUCH -> current == null || !current.hasValue();
      default -> false;
    };
  }

  /** Brings L1 into line with what the caller was told, also if Redis has evicted the record. */
  private void keep(@Nullable Entry<V> current) {
    if (slot != null && current != null) {
      slot.install(current);
    } else if (slot != null && engine.findFresh(key) != null) {
      slot.replace(null);
    }
  }

  /** Another node may have put the deadline off, which L1 is not told. */
  private void amendAtSharedDeadline(Update<V> update, Entry<V> copy) {
    ask(
        Op.peek(engine.name, text),
        (op, sentAt) -> {
          StoredRecord record = op.record;
          if (record == null || record.version() != copy.version()) {
            retry(0);
          } else {
            commit(
                update, engine.values.retimed(copy, sentAt + record.freshUntil() - op.storeTime));
          }
        });
  }

  private void commit(Update<V> update, @Nullable Entry<V> current) {
    Write<K, V> write;
    try {
      write = prepare(update, current);
    } catch (RuntimeException e) {
      refuse(update, e);
      return;
    }
    if (lease != 0 && update.action() != Update.Action.TOUCH) {
      write.op.onlyIf(Op.Condition.LEASE, lease);
    } else {
      write.op.onlyIf(Op.Condition.VERSION, requireNonNull(current).version());
    }
    slot = slot != null ? slot : engine.local.reserve(key);
    write.useSlot(slot);
    engine.shared.execute(List.of(write.op), () -> later(() -> conclude(update, write)));
  }

  /** The value cannot be stored, but the origin may have it, so the old one must go. */
  private void refuse(Update<V> update, RuntimeException why) {
    letGo();
    boolean loaded = update.action() == Update.Action.FILL;
    if (loaded) {
      engine.uncached.report(requireNonNull(update.value()), why);
    }
    CompletableFuture<Void> removed = engine.writes.invalidateNow(List.of(key));
    CompletableFuture<Update<V>> outcome =
        loaded ? removed.handle((done, failure) -> update) : Futures.failAfter(removed, why);
    outcome.whenCompleteAsync((value, failure) -> Futures.forward(outcome, result), caller);
  }

  private Update<V> apply(@Nullable V value) {
    if (lease == 0) {
      return function.apply(value);
    }
    long token = lease;
    Watchdog.Watch watch =
        engine.node.watchdog.watch(
            deadline(), () -> List.of(Op.renew(engine.name, text, token)), () -> {});
    try {
      return function.apply(value);
    } finally {
      watch.end();
    }
  }

  private Write<K, V> prepare(Update<V> update, @Nullable Entry<V> current) {
    if (update.action() == Update.Action.REMOVE) {
      return Write.of(engine, key, new Change(Kind.INVALIDATE, engine.name, text));
    }
    if (update.action() == Update.Action.TOUCH) {
      long life = Millis.of(requireNonNull(update.timeToLive()));
      return Write.retiming(engine, key, text, requireNonNull(current), life);
    }
    boolean present = current != null && current.hasValue();
    Duration life = update.timeToLive();
    if (update.action() == Update.Action.AMEND && life == null && current != null && present) {
      life = Duration.ofMillis(current.deadline() - engine.clock.now());
    }
    V value = requireNonNull(update.value(), "value");
    Write<K, V> write =
        Write.of(engine, key, text, engine.values.draft(key, value, engine.hitsOf(key), life));
    if (update.action() != Update.Action.FILL) {
      write.op.loggedAs(present ? Kind.UPDATE : Kind.CREATE);
    }
    return write;
  }

  private void conclude(Update<V> update, Write<K, V> write) {
    Op op = write.op;
    if (op.status == Op.Status.DONE) {
      lease = 0;
      if (decision != null && update.value() != null && write.entry() != null) {
        decision.onStored(() -> copyOf(write.entry()));
      }
      finish(update);
    } else if (update.action() == Update.Action.TOUCH) {
      finish(update);
    } else if (update.action() == Update.Action.FILL) {
      engine.counters.refusedFills.increment();
      finish(update);
    } else if (op.status == Op.Status.REFUSED) {
      lease = 0;
      retry(0);
    } else if (op.status == Op.Status.FULL) {
      throw refusal("Redis is full");
    } else {
      engine.drop(key);
      throw new StoreException(
          "Key %s of %s may or may not have been updated: %s"
              .formatted(Text.quote(text), engine.subject, requireNonNull(op.failure).getMessage()),
          op.failure);
    }
  }

  private void finish(Update<V> update) {
    letGo();
    result.complete(update);
  }
}
