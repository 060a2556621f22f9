package io.tieredcache.internal.write;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.spi.Change;
import org.jspecify.annotations.Nullable;

/** A command that alters L2, together with the entry that it leaves in L1. */
public final class Write<K, V> {
  final Command command;

  /** Null for a whole cache. */
  final @Nullable CacheKey<K> key;

  /** Makes the entry. It is null if the write carries no value. */
  final @Nullable EntryMaker<V> entryMaker;

  private LocalTier<K, V>.@Nullable Slot slot;
  private long sentAt;
  private @Nullable Entry<V> entry;

  /** Makes an entry from the time on its record, and the offset from L2's clock to this node's. */
  interface EntryMaker<V> {
    @Nullable Entry<V> make(long writtenAt, long clockOffset);
  }

  Write(Command command, @Nullable CacheKey<K> key, @Nullable EntryMaker<V> entryMaker) {
    this.command = command;
    this.key = key;
    this.entryMaker = entryMaker;
  }

  /**
   * Has the entry installed through a slot that the caller releases. Call it just before sending.
   */
  public void useSlot(LocalTier<K, V>.Slot reserved, long now) {
    slot = reserved;
    sentAt = now;
  }

  void releaseSlot() {
    if (slot != null) {
      slot.release();
    }
  }

  /** Dates the entry by the record that L2 has stored. */
  void onStored(Reply reply) {
    StoredRecord record = reply.record();
    if (entryMaker != null) {
      long writtenAt = record == null ? reply.storeTime() : record.writtenAt();
      entry = entryMaker.make(writtenAt, sentAt - reply.storeTime());
    }
  }

  /**
   * Returns what the write leaves in L1, if anything. Unless L2 stored it, it dates from sending.
   */
  public @Nullable Entry<V> entry() {
    if (entry == null && entryMaker != null) {
      entry = entryMaker.make(0, sentAt);
    }
    return entry;
  }

  /** Puts the entry into L1. Returns false if there is no slot, or a change has cancelled it. */
  @CanIgnoreReturnValue
  public boolean install() {
    return slot != null && slot.replace(entry());
  }

  /** Returns the change that stands in for this write if L2 cannot take it. */
  Change withoutValue() {
    return command instanceof Command.Put
        ? new Change(Change.Kind.INVALIDATE, command.cache(), command.key())
        : requireNonNull(command.change());
  }
}
