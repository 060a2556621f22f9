package io.tieredcache.internal.engine;

/**
 * Why a read has no value of its own.
 *
 * @param ofSeveralKeys whether a query for several keys failed, so that another key may be to blame
 */
record Failure(Throwable cause, Kind kind, boolean ofSeveralKeys) {

  enum Kind {
    /** The backup or the fallback may answer instead. */
    OUTAGE,
    /** The caller gets the exception. */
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

  /** Returns whether a reader that joined the load would have fared the same with its own. */
  boolean holdsForOthers() {
    return kind == Kind.OUTAGE || (kind == Kind.ANSWER && !ofSeveralKeys);
  }
}
