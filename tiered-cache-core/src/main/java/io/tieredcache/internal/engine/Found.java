package io.tieredcache.internal.engine;

import io.tieredcache.Lookup.Source;
import io.tieredcache.internal.l1.Entry;
import org.jspecify.annotations.Nullable;

/**
 * How a read of one key ended.
 *
 * @param instance the entry's value, if a copy exists that the caller may keep
 * @param failure why a load failed; the entry is then the backup, if any
 */
record Found<V>(
    @Nullable Entry<V> entry, Source source, @Nullable V instance, @Nullable Failure failure) {

  static <V> Found<V> of(@Nullable Entry<V> entry, Source source) {
    return new Found<>(entry, source, null, null);
  }

  static <V> Found<V> nothing() {
    return of(null, Source.NONE);
  }

  /** Keeps the backup only if the failure is an outage. */
  static <V> Found<V> failed(Failure failure, @Nullable Entry<V> backup) {
    Entry<V> entry = failure.isOutage() ? backup : null;
    return new Found<>(entry, entry == null ? Source.NONE : Source.BACKUP, null, failure);
  }

  /** Returns whether the read had nothing to say: it only peeked, or it was given up. */
  boolean isOpen() {
    return source == Source.NONE && failure == null;
  }

  /** Returns whether the value exists only as the loader's instance, of which there is no copy. */
  boolean isUnstored() {
    return entry == null && instance != null;
  }

  Found<V> forAnotherCaller() {
    return instance == null ? this : new Found<>(entry, source, null, failure);
  }
}
