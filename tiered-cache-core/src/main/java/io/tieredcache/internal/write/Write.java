package io.tieredcache.internal.write;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.Update;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Draft;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A command that alters L2, together with the entry that it leaves in L1. */
public final class Write<K, V> {
  final Command command;

  /** Null for a whole cache. */
  public final @Nullable CacheKey<K> key;

  /** What it stores, if it is the write of a draft. */
  public final @Nullable Draft<V> draft;

  /** Makes the entry. It is null if the write carries no value. */
  final @Nullable EntryMaker<V> entryMaker;

  /** Whether it fails if L2 does, although the bus could take it. */
  boolean needsL2;

  private LocalTier<K, V>.@Nullable Slot slot;
  private LocalTier<K, V>.@Nullable PendingPuts pendingPuts;
  private long sentAt;
  private @Nullable Entry<V> entry;

  /** Makes an entry from the time on its record, and the offset from L2's clock to this node's. */
  interface EntryMaker<V> {
    @Nullable Entry<V> make(long writtenAt, long clockOffset);
  }

  private Write(
      Command command,
      @Nullable CacheKey<K> key,
      @Nullable Draft<V> draft,
      @Nullable EntryMaker<V> entryMaker) {
    this.command = command;
    this.key = key;
    this.draft = draft;
    this.entryMaker = entryMaker;
  }

  /**
   * Returns the write of a draft.
   *
   * @param loggedAs how other nodes hear of it, or null if it is no change
   */
  public static <K, V> Write<K, V> storing(
      LocalCache<K, V> cache,
      CacheKey<K> key,
      Draft<V> draft,
      Condition condition,
      @Nullable Kind loggedAs) {
    Command command =
        draft.isNothing()
            ? new Command.Remove(cache.name, key.text(), condition, loggedAs)
            : new Command.Put(
                cache.name,
                key.text(),
                draft.body(),
                draft.life(),
                draft.keptFor(),
                condition,
                loggedAs);
    return new Write<>(
        command,
        key,
        draft,
        (writtenAt, clockOffset) -> cache.values.entryOf(key, draft, writtenAt, clockOffset));
  }

  /** Returns a change without a value, of one key or with null of the whole cache. */
  static <K, V> Write<K, V> changing(
      LocalCache<K, V> cache, @Nullable CacheKey<K> key, Kind kind, long owner, long holdMillis) {
    Change change =
        new Change(kind, cache.name, key == null ? null : key.text(), owner, holdMillis);
    return new Write<>(Command.of(change), key, null, null);
  }

  public static <K, V> Write<K, V> invalidating(LocalCache<K, V> cache, @Nullable CacheKey<K> key) {
    return changing(cache, key, Kind.INVALIDATE, 0, 0);
  }

  static <K, V> Write<K, V> removingAndReturning(LocalCache<K, V> cache, CacheKey<K> key) {
    Command remove =
        new Command.Remove(cache.name, key.text(), new Condition.FitsReply(), Kind.INVALIDATE);
    return new Write<>(remove, key, null, null);
  }

  /** Without a backup, an expired entry is of no use, so it is invalidated. */
  static <K, V> Write<K, V> expiring(LocalCache<K, V> cache, CacheKey<K> key) {
    return changing(cache, key, cache.expiry.keptFor() == 0 ? Kind.INVALIDATE : Kind.EXPIRE, 0, 0);
  }

  /** Gives the record behind an entry a new life from now. Only shortening it is a change. */
  static <K, V> Write<K, V> retiming(
      LocalCache<K, V> cache, CacheKey<K> key, Entry<V> current, Duration timeToLive, long now) {
    long life = Millis.of(timeToLive);
    Kind loggedAs = now + life < current.deadline ? Kind.EXPIRE : null;
    return new Write<>(
        new Command.Retime(
            cache.name, key.text(), current.version, life, cache.expiry.keptFor(), loggedAs),
        key,
        null,
        (writtenAt, clockOffset) -> cache.values.retimed(current, now + life));
  }

  /**
   * Returns the write that carries out an atomic update, unless the record has changed since it was
   * read.
   *
   * @param lease the lease under which it was read, or 0 to compare versions
   * @param fence when it was read
   */
  static <K, V> Write<K, V> updating(
      LocalCache<K, V> cache,
      CacheKey<K> key,
      Update<V> update,
      @Nullable Entry<V> current,
      long lease,
      Fence fence,
      long now) {
    Duration life = update.timeToLive();
    if (update.action() == Update.Action.TOUCH) {
      return retiming(cache, key, requireNonNull(current), requireNonNull(life), now);
    }
    Condition unchanged =
        lease != 0
            ? new Condition.HoldsLease(lease)
            : new Condition.HasVersion(requireNonNull(current).version);
    if (update.action() == Update.Action.REMOVE) {
      return storing(cache, key, Draft.nothing(), unchanged, Kind.INVALIDATE);
    }
    boolean present = current != null && current.hasValue();
    if (update.action() == Update.Action.AMEND && life == null && present) {
      life = Duration.ofMillis(requireNonNull(current).deadline - now);
    }
    Kind loggedAs =
        update.action() == Update.Action.FILL ? null : present ? Kind.UPDATE : Kind.CREATE;
    List<String> tags = current == null ? List.of() : current.givenTags();
    Draft<V> draft = cache.draft(key, requireNonNull(update.value(), "value"), life, tags, fence);
    return storing(cache, key, draft, unchanged, loggedAs);
  }

  /**
   * Has the entry installed through a slot that the caller releases. Call it just before sending.
   */
  public void useSlot(LocalTier<K, V>.Slot reserved, long now) {
    slot = reserved;
    sentAt = now;
  }

  /** Returns whether the old value remains as a backup. */
  public boolean keepsBackup() {
    return command instanceof Command.Expire;
  }

  /** Has the entry installed if this turns out to be the key's latest change. */
  void beginPut(LocalTier<K, V> l1, long now) {
    pendingPuts = l1.beginPut(requireNonNull(key).instance());
    sentAt = now;
  }

  void endPut() {
    if (pendingPuts != null) {
      pendingPuts.release();
      pendingPuts = null;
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

  /** Like {@link #install()}, for a change that L2 has given this place. */
  boolean install(Place place) {
    if (pendingPuts == null) {
      return install();
    }
    boolean installed = pendingPuts.install(entry(), place);
    pendingPuts = installed ? null : pendingPuts;
    return installed;
  }

  /** Puts the entry into L1. Returns false if there is no slot, or a change has cancelled it. */
  @CanIgnoreReturnValue
  public boolean install() {
    return slot != null && slot.replace(entry());
  }

  /** Returns the change that stands in for this write if L2 cannot take it. */
  Change withoutValue() {
    return command instanceof Command.Put
        ? new Change(Kind.INVALIDATE, command.cache(), command.key())
        : requireNonNull(command.change());
  }
}
