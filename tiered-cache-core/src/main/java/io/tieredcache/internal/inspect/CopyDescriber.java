package io.tieredcache.internal.inspect;

import io.tieredcache.KeyReport.Copy;
import io.tieredcache.KeyReport.State;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.format.Body;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.inspect.KeySnapshot.TierCopy;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l2.L2Reader.Found;
import io.tieredcache.spi.ValueCodec;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells what a read would make of an entry of L1, or of a record. */
record CopyDescriber(boolean withValues) {
  /** A record's TTL is set and read a moment apart from its times, so they differ a little. */
  private static final long TTL_TOLERANCE_MILLIS = 1_000;

  <K, V> @Nullable Copy ofL1(Node node, LocalCache<K, V> cache, String keyText) {
    K key = cache.keys.findHeld(keyText);
    Entry<V> entry = key == null ? null : cache.l1.peek(key);
    if (entry == null) {
      return null;
    }
    long now = node.now();
    long freshUntil = node.trust().freshUntil(entry);
    State state =
        entry.isCurrent()
            ? byAge(now < freshUntil, cache.expiry.isKept(entry, freshUntil, now))
            : State.INVALIDATED;
    long keptFor = entry.hasValue() && entry.isCurrent() ? cache.expiry.keptFor() : 0;
    return new TierCopy(
        state,
        !entry.hasValue(),
        Duration.ofMillis(Math.max(0, now - entry.writtenAt)),
        Duration.ofMillis(entry.deadline - now),
        backupEndsIn(keptFor > 0, entry.deadline + keptFor - now),
        entry.version,
        entry.tags == null ? List.of() : List.copyOf(entry.tags.names()),
        withValues ? cache.values.valueOf(entry) : null);
  }

  /** Without the cache's codec, a record of any format counts as readable. */
  @Nullable Copy ofL2(Found found, RecordTags tags, @Nullable ValueCodec<?> codec) {
    StoredRecord record = found.record();
    if (record == null || !record.hasBody()) {
      return null;
    }
    int fingerprint = codec == null ? Body.fingerprintOf(record) : Body.fingerprint(codec.format());
    Body.Content content = Body.inspect(record, fingerprint);
    Object value = null;
    if (withValues && content == Body.Content.VALUE) {
      value = decode(record, fingerprint, codec);
      content = value == null ? Body.Content.UNREADABLE : content;
    }
    long now = found.now();
    boolean isInvalidated = found.isCleared() || tags.haveEnded();
    boolean hasBackup =
        content == Body.Content.VALUE
            && !isInvalidated
            && found.keptUntil() > record.freshUntil() + TTL_TOLERANCE_MILLIS;
    State state;
    if (isInvalidated) {
      state = State.INVALIDATED;
    } else if (content == Body.Content.UNREADABLE) {
      state = State.UNREADABLE;
    } else {
      state = byAge(now < record.freshUntil(), hasBackup);
    }
    return new TierCopy(
        state,
        content == Body.Content.ABSENT,
        Duration.ofMillis(Math.max(0, now - record.writtenAt())),
        Duration.ofMillis(record.freshUntil() - now),
        backupEndsIn(hasBackup, found.keptUntil() - now),
        record.version(),
        tags.names(),
        value);
  }

  private static State byAge(boolean isFresh, boolean isKept) {
    return isFresh ? State.FRESH : isKept ? State.BACKUP : State.EXPIRED;
  }

  private static @Nullable Duration backupEndsIn(boolean hasBackup, long millis) {
    return hasBackup && millis > 0 ? Duration.ofMillis(millis) : null;
  }

  private static @Nullable Object decode(
      StoredRecord record, int fingerprint, @Nullable ValueCodec<?> codec) {
    byte[] bytes = record.bytes();
    byte[] payload = Arrays.copyOfRange(bytes, Body.payloadOffset(record), bytes.length);
    try {
      return codec == null
          ? PlainValues.decode(fingerprint, payload)
          : codec.decode(payload, 0, payload.length);
    } catch (Exception | LinkageError unreadable) {
      return null;
    }
  }
}
