package io.tieredcache.internal.read;

import com.google.common.base.Throwables;
import io.tieredcache.LoadException;
import io.tieredcache.TieredCacheException;

/**
 * Why a read has no value of its own.
 *
 * @param ofSeveralKeys whether a query for several keys failed, so that another key may be to blame
 */
record Failure(Throwable cause, Kind kind, boolean ofSeveralKeys) {
  enum Kind {
    /** The backup or the fallback may answer instead. */
    OUTAGE,
    /** The exception is the origin's answer, and the caller gets it. */
    ANSWER,
    /** The caller gets the exception, which says nothing about the key. */
    DECLINED
  }

  static Failure outage(Throwable cause) {
    return new Failure(cause, Kind.OUTAGE, false);
  }

  static Failure answer(Throwable cause) {
    return new Failure(cause, Kind.ANSWER, false);
  }

  boolean isOutage() {
    return kind == Kind.OUTAGE;
  }

  /** Returns whether a read that joined the load would have fared the same with its own. */
  boolean holdsForOthers() {
    return kind == Kind.OUTAGE || (kind == Kind.ANSWER && !ofSeveralKeys);
  }

  /** Returns the exception to throw. Each caller of a shared load gets one with its own stack. */
  RuntimeException toException() {
    if (cause instanceof LoadException shared) {
      return new LoadException(
          shared.reason(), String.valueOf(shared.getMessage()), shared.getCause());
    }
    Throwables.throwIfUnchecked(cause);
    return new TieredCacheException(cause.toString(), cause);
  }
}
