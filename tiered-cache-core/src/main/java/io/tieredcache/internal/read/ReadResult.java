package io.tieredcache.internal.read;

import io.tieredcache.Lookup.Source;
import io.tieredcache.internal.l1.Entry;
import org.jspecify.annotations.Nullable;

/**
 * How the read of one key ended.
 *
 * @param instance the entry's value, if a copy exists that the caller may keep
 * @param failure why a load failed; the entry is then the backup, if any
 */
record ReadResult<V>(
    @Nullable Entry<V> entry, Source source, @Nullable V instance, @Nullable Failure failure) {
  static <V> ReadResult<V> of(@Nullable Entry<V> entry, Source source) {
    return new ReadResult<>(entry, source, null, null);
  }

  static <V> ReadResult<V> unanswered() {
    return of(null, Source.NONE);
  }

  /** Keeps the backup only if the failure is an outage. */
  static <V> ReadResult<V> failed(Failure failure, @Nullable Entry<V> backup) {
    Entry<V> entry = failure.isOutage() && backup != null && backup.isCurrent() ? backup : null;
    return new ReadResult<>(entry, entry == null ? Source.NONE : Source.BACKUP, null, failure);
  }

  /** Returns whether the read only peeked and found nothing, or was given up. */
  boolean isUnanswered() {
    return source == Source.NONE && failure == null;
  }

  /** Returns whether the value exists only as the loader's instance, which cannot be copied. */
  boolean isUnstored() {
    return entry == null && instance != null;
  }

  boolean holdsForOthers() {
    return failure != null ? failure.holdsForOthers() : !isUnanswered() && !isUnstored();
  }

  ReadResult<V> forAnotherCaller() {
    return instance == null ? this : new ReadResult<>(entry, source, null, failure);
  }
}
