package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;

import io.tieredcache.Lookup;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheException;
import io.tieredcache.internal.format.Body;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.key.KeyCodec;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.HeapBudget;
import io.tieredcache.internal.l2.Op;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.internal.types.Immutability;
import io.tieredcache.internal.value.DefaultValueCodec;
import io.tieredcache.spi.ValueCodec;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns a cache's values into record bodies and L1 entries, and back. An entry shares its value if
 * nobody can alter that, and otherwise keeps the bytes, from which each reader gets a copy.
 */
final class Values<K, V> {

  private static final Logger log = LoggerFactory.getLogger(TieredCache.class);

  private final String subject;
  final ValueCodec<V> codec;
  private final int fingerprint;
  private final boolean shareAll;
  private final boolean weighted;
  private final boolean sharesHeap;
  private final @Nullable ToIntBiFunction<? super K, ? super V> weigher;
  private final Lifetimes<K, V> lifetimes;
  private final AtomicBoolean warned = new AtomicBoolean();

  Values(
      String subject,
      CacheSettings<K, V> settings,
      AllowedClasses allowed,
      Lifetimes<K, V> lifetimes) {
    this.subject = subject;
    this.lifetimes = lifetimes;
    codec =
        settings.codec != null ? settings.codec : DefaultValueCodec.of(settings.valueType, allowed);
    codec.declare(settings.valueType);
    fingerprint = Body.fingerprint(codec.format());
    shareAll = settings.shareValues;
    weighted = settings.maximumWeight != null;
    sharesHeap = !weighted && settings.maximumSize == null;
    weigher = settings.weigher;
  }

  /** Returns a value that the reader may keep, or null for "not found". */
  @SuppressWarnings("unchecked") // Without a payload offset, the entry holds a V.
  @Nullable V valueOf(Entry<V> entry) {
    return entry.payloadOffset == 0 ? (V) entry.held : copyOf(entry);
  }

  /** Like {@link #valueOf(Entry)}, but uses the copy that a read has made already. */
  @Nullable V valueOf(Found<V> found) {
    return found.instance() != null || found.entry() == null
        ? found.instance()
        : valueOf(found.entry());
  }

  private V copyOf(Entry<V> entry) {
    try {
      return decode((byte[]) requireNonNull(entry.held), entry.payloadOffset);
    } catch (Exception e) {
      throw new TieredCacheException("The codec of " + subject + " cannot read what it wrote", e);
    }
  }

  private V decode(byte[] bytes, int offset) throws Exception {
    return requireNonNull(codec.decode(bytes, offset, bytes.length - offset), "decoded null");
  }

  /**
   * Prepares a value, or null for "not found", to be stored.
   *
   * @param exactLife overrides the cache's lifetimes
   */
  Draft<V> draft(K key, @Nullable V value, int hits, @Nullable Duration exactLife) {
    if (value == null) {
      long life = lifetimes.ofAbsence;
      return life == 0
          ? Draft.nothing()
          : new Draft<>(Body.wrap(fingerprint, null), null, 1, life, 0);
    }
    long life = exactLife != null ? Millis.of(exactLife) : lifetimes.of(key, value, hits);
    if (life == 0) {
      return Draft.nothing();
    }
    byte[] body = Body.wrap(fingerprint, encode(value));
    return new Draft<>(
        body, isShared(value) ? value : null, weigh(key, value, body.length), life, lifetimes.kept);
  }

  private byte[] encode(V value) {
    byte[] payload;
    try {
      payload = requireNonNull(codec.encode(value), "the codec returned null");
    } catch (Exception e) {
      throw new IllegalArgumentException(
          "A value cannot be stored in " + subject + ": " + e.getMessage(), e);
    }
    if (payload.length > Body.MAX_PAYLOAD_BYTES) {
      throw new IllegalArgumentException(
          "A value of %d bytes cannot be stored in %s: the limit is %d"
              .formatted(payload.length, subject, Body.MAX_PAYLOAD_BYTES));
    }
    return payload;
  }

  private boolean isShared(V value) {
    return shareAll || Immutability.isDeeplyImmutable(value);
  }

  private int weigh(K key, V value, int bytes) {
    if (weigher == null) {
      return weighted ? bytes : 1;
    }
    int weight = weigher.applyAsInt(key, value);
    Checks.that(weight >= 0, "The weigher's result", "zero or more", weight);
    return weight;
  }

  /** Returns the entry that storing a draft leaves, or null if it removes the key. */
  @Nullable Entry<V> entryOf(Draft<V> draft, Op op, long sentAt) {
    if (draft.isNothing()) {
      return null;
    }
    StoredRecord record = StoredRecord.written(draft.body(), op.writtenAt, draft.life());
    boolean absent = Body.isAbsence(draft.body());
    return entryOf(op, record, absent, draft.shared(), draft.weight(), sentAt - op.storeTime);
  }

  /**
   * Reads the record that an operation found. Returns null if that has no readable body.
   *
   * @param sentAt when the operation was sent. Taking that for the moment at which the store read
   *     its clock keeps the entry from being fresher than the record.
   */
  @Nullable Found<V> read(K key, Op op, long sentAt) {
    StoredRecord record = op.record;
    Body.Content content =
        record == null ? Body.Content.UNREADABLE : Body.inspect(record, fingerprint);
    if (record == null || content == Body.Content.UNREADABLE) {
      return null;
    }
    long shift = sentAt - op.storeTime;
    if (content == Body.Content.ABSENT) {
      return Found.of(entryOf(op, record, true, null, 1, shift), Lookup.Source.L2);
    }
    int size = record.bytes().length - record.bodyOffset();

    V value;
    try {
      value = decode(record.bytes(), record.bodyOffset() + Body.HEADER_BYTES);
    } catch (Exception | LinkageError e) {
      if (!warned.getAndSet(true)) {
        log.warn("A record of {} is unreadable; such records count as misses", subject, e);
      }
      return null;
    }
    Entry<V> entry =
        entryOf(op, record, false, isShared(value) ? value : null, weigh(key, value, size), shift);
    return new Found<>(entry, Lookup.Source.L2, value, null);
  }

  private Entry<V> entryOf(
      Op op, StoredRecord record, boolean absent, @Nullable V shared, int weight, long shift) {
    long writtenAt = record.writtenAt() + shift;
    long deadline = record.freshUntil() + shift;
    boolean copied = !absent && shared == null;
    return new Entry<V>(
            copied ? record.bytes() : shared,
            copied ? record.bodyOffset() + Body.HEADER_BYTES : 0,
            writtenAt,
            absent ? deadline : lifetimes.refreshTime(writtenAt, deadline),
            record.version())
        .with(
            deadline,
            sharesHeap
                ? HeapBudget.weigh(
                    KeyCodec.lengthOf(requireNonNull(op.key)), shared, record.bytes().length)
                : weight);
  }

  /** Returns the entry with another deadline. */
  Entry<V> retimed(Entry<V> entry, long deadline) {
    long quietUntil = lifetimes.refreshTime(entry.writtenAt, deadline);
    return new Entry<V>(
            entry.held, entry.payloadOffset, entry.writtenAt, quietUntil, entry.version())
        .with(deadline, entry.weight());
  }

  /**
   * All that is needed to store a value, worked out while user code may still run.
   *
   * @param body empty to remove the key
   * @param shared the value, if readers may share it
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Draft<V>(byte[] body, @Nullable V shared, int weight, long life, long kept) {

    /** Returns the draft that removes the key. */
    static <V> Draft<V> nothing() {
      return new Draft<>(Op.NO_BODY, null, 1, 0, 0);
    }

    boolean isNothing() {
      return body.length == 0;
    }
  }
}
