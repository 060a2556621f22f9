package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;

import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Op;
import io.tieredcache.spi.Change;
import org.jspecify.annotations.Nullable;

/**
 * One operation that alters the shared tier, and its effect on this node. That takes place as the
 * answer arrives, before the node counts the change as applied and before its caller returns.
 */
final class Write<K, V> {
  final Op op;

  private final Engine<K, V> engine;
  private final @Nullable K key;
  private final Values.@Nullable Draft<V> draft;
  private LocalTier<K, V>.@Nullable Slot slot;
  private long sentAt;
  private @Nullable Entry<V> entry;

  private Write(Engine<K, V> engine, @Nullable K key, Op op, Values.@Nullable Draft<V> draft) {
    this.engine = engine;
    this.key = key;
    this.op = op;
    this.draft = draft;
    op.onAnswer = this::onAnswer;
  }

  /** Stores a draft. The key must be the cache's own copy. */
  static <K, V> Write<K, V> of(Engine<K, V> engine, K key, String text, Values.Draft<V> draft) {
    Op op = Op.write(engine.name, text, draft.body(), draft.life(), draft.kept());

    return new Write<>(engine, key, op, draft);
  }

  /** Makes a change that carries no value, to one key or, with null, to all of a shard. */
  static <K, V> Write<K, V> of(Engine<K, V> engine, @Nullable K key, Change change) {
    return new Write<>(engine, key, Op.of(change), null);
  }

  /** Gives the record behind an entry a new life from now. Only shortening it is a change. */
  static <K, V> Write<K, V> retiming(
      Engine<K, V> engine, K key, String text, Entry<V> current, long life) {
    long deadline = engine.clock.now() + life;
    Op op = Op.retime(engine.name, text, current.version(), life, engine.lifetimes.kept);
    op.loggedAs(deadline < current.deadline() ? Change.Kind.EXPIRE : null);
    Write<K, V> write = new Write<>(engine, key, op, null);
    write.entry = engine.values.retimed(current, deadline);
    return write;
  }

  /** Installs the value through a slot that somebody else releases. Call it just before sending. */
  void useSlot(LocalTier<K, V>.Slot reserved) {
    slot = reserved;
    sentAt = engine.clock.now();
  }

  /** Reserves a slot of its own, if there is a value to install. */
  void reserve() {
    if (draft != null && key != null) {
      useSlot(engine.local.reserve(key));
    }
  }

  void release() {
    if (slot != null) {
      slot.release();
    }
  }

  /** Returns what the write leaves in L1, if anything. */
  @Nullable Entry<V> entry() {
    if (entry == null && draft != null) {
      entry = engine.values.entryOf(draft, op, sentAt);
    }
    return entry;
  }

  private void onAnswer() {
    Change change = op.logged();
    if (change != null) {
      apply(change, op.status == Op.Status.DONE);
    } else if (slot != null
        && op.kind == null
        && (op.status == Op.Status.DONE || op.status == Op.Status.FULL)) {
      slot.replace(entry());
    }
  }

  /** Returns the change that stands in for this write when the shared tier cannot take it. */
  Change withoutValue() {
    return op.type == Op.Type.WRITE
        ? new Change(Change.Kind.INVALIDATE, op.cache, op.key)
        : new Change(requireNonNull(op.kind), op.cache, op.key, op.token, op.millis);
  }

  void apply(Change change, boolean stored) {
    engine.note(change);
    if (!stored || slot == null || !slot.replace(entry())) {
      engine.drop(key);
    }
    engine.counters.countChange(change);
    engine.listeners.changed(change, key, false);
  }
}
