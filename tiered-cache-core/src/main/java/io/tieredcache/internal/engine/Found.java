package io.tieredcache.internal.engine;

import io.tieredcache.Lookup.Source;
import io.tieredcache.internal.local.Entry;
import org.jspecify.annotations.Nullable;

/**
 * How a read of one key ended.
 *
 * @param instance the entry's value, if a copy exists that the caller may keep
 * @param failure why a load failed; the entry is then the backup, if any
 */
record Found<V>(
    @Nullable Entry<V> entry, Source source, @Nullable V instance, @Nullable Throwable failure) {

  static <V> Found<V> of(@Nullable Entry<V> entry, Source source) {
    return new Found<>(entry, source, null, null);
  }

  static <V> Found<V> nothing() {
    return of(null, Source.NONE);
  }

  static <V> Found<V> failed(Throwable failure, @Nullable Entry<V> backup) {
    return new Found<>(backup, backup == null ? Source.NONE : Source.BACKUP, null, failure);
  }

  /** Returns whether the read had nothing to say: it only peeked, or it was given up. */
  boolean isOpen() {
    return source == Source.NONE && failure == null;
  }

  Found<V> forAnotherCaller() {
    return instance == null ? this : new Found<>(entry, source, null, failure);
  }
}
