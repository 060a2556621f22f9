package io.tieredcache.internal.cache;

import static java.util.Objects.requireNonNull;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheException;
import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.format.Body;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.EntryTags;
import io.tieredcache.internal.l1.HeapBudget;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.tag.Tagger;
import io.tieredcache.internal.tag.Tagging;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Immutability;
import io.tieredcache.spi.ValueCodec;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns a cache's values into record bodies and L1 entries, and back. An entry shares its value if
 * nobody can alter that. Otherwise it keeps the bytes, from which each reader decodes a copy.
 */
public final class ValueMapper<K, V> {
  private static final int LARGE_BYTES = 32 << 10;
  private static final Logger log = LoggerFactory.getLogger(TieredCache.class);

  /** What the bound of L1 counts. */
  public enum Measure {
    ENTRIES,
    /** The weigher's result, or else the encoded size. */
    WEIGHT,
    /** The estimated heap, of which the L1 has a share. */
    HEAP
  }

  /**
   * A record as an entry, with the copy of its value that reading it has made, if it has a value.
   */
  public record Decoded<V>(Entry<V> entry, @Nullable V value) {}

  /**
   * How values are stored.
   *
   * @param shareAll whether readers share even a mutable value
   */
  public record Settings<K, V>(
      ValueCodec<V> codec,
      boolean shareAll,
      Measure measure,
      @Nullable ToIntBiFunction<? super K, ? super V> weigher) {}

  private final String cache;
  private final Settings<K, V> settings;
  final ExpiryPolicy<K, V> expiry;
  final Tagger<K, V> tagger;
  private final int fingerprint;
  private final AtomicBoolean warned = new AtomicBoolean();

  public ValueMapper(
      String cache, Settings<K, V> settings, ExpiryPolicy<K, V> expiry, Tagger<K, V> tagger) {
    this.tagger = tagger;
    this.cache = cache;
    this.settings = settings;
    this.expiry = expiry;
    this.fingerprint = Body.fingerprint(settings.codec().format());
  }

  public ValueCodec<V> codec() {
    return settings.codec();
  }

  /** Returns a value that the reader may keep, or null for no entry and for "not found". */
  @SuppressWarnings("unchecked") // Without a payload offset, the entry holds a V.
  public @Nullable V valueOf(@Nullable Entry<V> entry) {
    if (entry == null) {
      return null;
    }
    return entry.payloadOffset == 0 ? (V) entry.held : copyOf(entry);
  }

  private V copyOf(Entry<V> entry) {
    try {
      return decode((byte[]) requireNonNull(entry.held), entry.payloadOffset);
    } catch (Exception e) {
      throw new TieredCacheException("The codec of " + cache + " cannot read what it wrote", e);
    }
  }

  private V decode(byte[] bytes, int offset) throws Exception {
    return requireNonNull(
        settings.codec().decode(bytes, offset, bytes.length - offset), "decoded null");
  }

  /**
   * Prepares a value, or null for "not found", to be stored.
   *
   * @param hits how often the entry that it replaces was read
   * @param exactLife overrides the cache's time to live
   * @param tags those that the call gives
   * @param fence when the value was read, or null for a put
   */
  public Draft<V> draft(
      K key,
      @Nullable V value,
      int hits,
      @Nullable Duration exactLife,
      Collection<String> tags,
      @Nullable Fence fence) {
    long life = lifeOf(key, value, hits, exactLife);
    if (life == 0) {
      return Draft.nothing();
    }
    Tagging tagging = tagger.tag(key, value, tags, fence);
    byte[] section = tagging == null ? null : tagging.section();
    if (value == null) {
      return new Draft<>(Body.wrap(fingerprint, section, null), null, 1, life, 0, tagging);
    }
    byte[] body = Body.wrap(fingerprint, section, encode(value));
    return new Draft<>(
        body, ifShared(value), weigh(key, value, body.length), life, expiry.keptFor(), tagging);
  }

  private long lifeOf(K key, @Nullable V value, int hits, @Nullable Duration exactLife) {
    if (value == null) {
      return Math.min(
          expiry.absenceLife(), exactLife == null ? Millis.FOREVER : Millis.of(exactLife));
    }
    return exactLife != null ? Millis.of(exactLife) : expiry.lifeOf(key, value, hits);
  }

  private byte[] encode(V value) {
    byte[] payload;
    try {
      payload = requireNonNull(settings.codec().encode(value), "the codec returned null");
    } catch (Exception e) {
      throw new IllegalArgumentException(
          "A value cannot be stored in " + cache + ": " + CodecException.explain(e, ""), e);
    }
    if (payload.length > Body.MAX_PAYLOAD_BYTES) {
      throw new IllegalArgumentException(
          "A value of %d bytes cannot be stored in %s: the limit is %d"
              .formatted(payload.length, cache, Body.MAX_PAYLOAD_BYTES));
    }
    return payload;
  }

  private @Nullable V ifShared(V value) {
    return settings.shareAll() || Immutability.isDeeplyImmutable(value) ? value : null;
  }

  private int weigh(K key, V value, int bytes) {
    var weigher = settings.weigher();
    if (weigher == null) {
      return settings.measure() == Measure.WEIGHT ? bytes : 1;
    }
    int weight = weigher.applyAsInt(key, value);
    Checks.that(weight >= 0, "The weigher's result", "zero or more", weight);
    return weight;
  }

  /**
   * Returns the entry that storing a draft leaves, or null if it removes the key.
   *
   * @param writtenAt the time that the record bears, on the clock of L2
   * @param clockOffset turns a time of L2 into one of this node
   */
  public @Nullable Entry<V> entryOf(
      CacheKey<K> key, Draft<V> draft, long writtenAt, long clockOffset) {
    if (draft.isNothing()) {
      return null;
    }
    StoredRecord record = StoredRecord.written(draft.body(), writtenAt, draft.life());
    EntryTags tags = draft.tagging() == null ? null : draft.tagging().tags();
    return entryOf(
        key,
        record,
        Body.isAbsence(draft.body()),
        draft.shared(),
        draft.weight(),
        clockOffset,
        tags);
  }

  /**
   * Reads the record in a reply. Returns null if there is none, or its body is unreadable.
   *
   * @param sentAt when the command was sent. L2 read its clock later than that, so taking the two
   *     for one moment keeps the entry from being fresher than the record.
   */
  public @Nullable Decoded<V> read(CacheKey<K> key, Reply reply, long sentAt) {
    StoredRecord record = reply.record();
    Body.Content content =
        record == null ? Body.Content.UNREADABLE : Body.inspect(record, fingerprint);
    if (record == null || content == Body.Content.UNREADABLE) {
      return null;
    }
    if (reply.tags() == null && Body.isTagged(record)) {
      return null;
    }
    EntryTags tags = reply.tags() == null ? null : tagger.watch(reply.tags());
    long clockOffset = sentAt - reply.storeTime();
    if (content == Body.Content.ABSENT) {
      return new Decoded<>(entryOf(key, record, true, null, 1, clockOffset, tags), null);
    }
    V value;
    try {
      value = decode(record.bytes(), Body.payloadOffset(record));
    } catch (Exception | LinkageError e) {
      if (!warned.getAndSet(true)) {
        log.warn(
            "A record of {} is unreadable; such records count as misses: {}",
            cache,
            CodecException.explain(e, ""));
      }
      return null;
    }
    int weight = weigh(key.instance(), value, record.bytes().length - record.bodyOffset());
    return new Decoded<>(
        entryOf(key, record, false, ifShared(value), weight, clockOffset, tags), value);
  }

  private Entry<V> entryOf(
      CacheKey<K> key,
      StoredRecord record,
      boolean absent,
      @Nullable V shared,
      int weight,
      long clockOffset,
      @Nullable EntryTags tags) {
    long writtenAt = record.writtenAt() + clockOffset;
    long deadline = record.freshUntil() + clockOffset;
    boolean copied = !absent && shared == null;
    return new Entry<>(
        copied ? record.bytes() : shared,
        copied ? Body.payloadOffset(record) : 0,
        writtenAt,
        absent ? deadline : expiry.refreshTime(writtenAt, deadline),
        deadline,
        record.version(),
        settings.measure() == Measure.HEAP
            ? HeapBudget.weigh(key.length(), shared, record.bytes().length)
                + (tags == null ? 0 : tags.bytes())
            : weight,
        record.bytes().length >= LARGE_BYTES,
        tags);
  }

  /** Returns the entry with another deadline. */
  public Entry<V> retimed(Entry<V> entry, long deadline) {
    return entry.retimed(expiry.refreshTime(entry.writtenAt, deadline), deadline);
  }
}
