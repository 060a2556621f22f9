package io.tieredcache.benchmarks.chaos;

import java.util.Locale;

/**
 * One line of a history: a call, a load, or a span of time in which something was wrong.
 *
 * @param id the place in the history
 * @param node a node's id, or {@link #ALL}; an id is never used by two processes
 * @param key the key, or {@link #ALL}
 * @param version the version of the row that was read, loaded or committed
 * @param detail for a read, the id of the load, put or transaction that made its value, or {@link
 *     #NONE}; for an update, the same of the value that it replaced; for a load, how many queries
 *     of its cache the node was running
 * @param start nanoseconds since the run began, on a clock that all processes share
 * @param end the same, or {@link #NEVER} while the outcome is pending
 */
record Entry(
    int id,
    Kind kind,
    Outcome outcome,
    int node,
    int key,
    int version,
    int detail,
    long start,
    long end) {
  static final int ALL = -1;
  static final int NONE = -1;
  static final long MILLISECOND = 1_000_000;
  static final long SECOND = 1_000 * MILLISECOND;

  /** Later than any moment, yet safe to add to. */
  static final long NEVER = Long.MAX_VALUE / 4;

  enum Kind {
    /** Reserved by a process that died before it wrote the rest. */
    BLANK,
    READ,
    /** A read that never loads and never joins another. */
    PEEK,
    SYNC,
    LOAD,
    PUT,
    INVALIDATE,
    EXPIRE,
    /** One entry for the call, and one for each row that was committed before it. */
    CLEAR,
    /** An atomic call. It ends as {@link Outcome#MISS} if it said that it changed nothing. */
    UPDATE,
    /** From its start until the database committed it. A rollback ends as {@link Outcome#MISS}. */
    TRANSACTION,
    /** For each row of a transaction, from the call of the cache's commit to the database's. */
    COMMIT,
    /** A transaction read its own change. It ends as {@link Outcome#MISS} if it did not see it. */
    READ_BACK,
    /** An event with this key was handed to Kafka. */
    PUBLISH,
    /** The node was given every event that Kafka had at the start. */
    HEARD,
    /** The auditor judged as many entries as the detail says. Stale ones end as failed. */
    AUDIT,

    /** Redis was out of reach, with connections intact. */
    REDIS_SILENT,
    /** Redis was out of reach, and clients had to connect again. */
    REDIS_GONE,
    /** Unlike the spans above, which err on the long side, these two err on the short side. */
    REDIS_SURELY_CUT,
    KAFKA_SURELY_CUT,
    /** What Redis acknowledged in this span, it may have lost by its end. */
    TAIL_AT_RISK,
    /** Redis was flushed or restarted empty, or it evicted keys or was full. */
    REDIS_LOST_DATA,
    /** The node may have used another primary than the others: another site's, or a deposed one. */
    OTHER_PRIMARY,
    /** No processor was idle. */
    MACHINE_BUSY,
    /** The process did not run: it was frozen, collecting garbage or starved. */
    STALLED,
    DEAD,
    ORIGIN_FAULTY,
    CLOCK_JUMPED,
    /** Requests of the node to Redis failed, or it held the records back. */
    DEGRADED,
    /** The node emptied its L1, because it had missed changes. */
    L1_FLUSHED,
    /** Every fault had ended, and the node had to become healthy. */
    RECOVERY;

    boolean isRead() {
      return this == READ || this == PEEK;
    }

    boolean isChange() {
      return this == PUT || this == INVALIDATE || this == EXPIRE || this == CLEAR;
    }

    boolean isCondition() {
      return compareTo(REDIS_SILENT) >= 0;
    }
  }

  enum Outcome {
    PENDING,
    /** For a read: answered, from a source that the call does not tell. */
    OK,
    /** A change that Redis did not acknowledge and Kafka did. */
    DETOURED,
    /** Threw an exception that the call documents. */
    FAILED,
    /** Threw any other exception, or returned a damaged value or another key's. */
    BROKEN,
    /** A load that outlasted its deadline. */
    INTERRUPTED,
    MISS,
    L1,
    L2,
    BACKUP,
    ORIGIN,
    /** The Bloom guard said that there is no such row. */
    GUARD
  }

  /** Returns whether this is a change whose caller was told that it took effect. */
  boolean returned() {
    return outcome == Outcome.OK || outcome == Outcome.DETOURED;
  }

  /** Returns whether this is a read that gave a value, or said that the row does not exist. */
  boolean answered() {
    return outcome == Outcome.OK || outcome.compareTo(Outcome.L1) >= 0;
  }

  /** Returns the key by which an event names this change. */
  int keyOfEvent() {
    return kind == Kind.CLEAR ? ALL : key;
  }

  Entry until(long newEnd) {
    return new Entry(id, kind, outcome, node, key, version, detail, start, newEnd);
  }

  @Override
  public String toString() {
    String span =
        String.format(
            Locale.ROOT,
            "%10.4f..%-10s",
            start / 1e9,
            end == NEVER ? "" : String.format(Locale.ROOT, "%.4f", end / 1e9));
    String text = span + (node == ALL ? " all nodes " : " node " + node + " ") + kind;
    if (kind.isCondition()) {
      return text;
    }
    return text
        + (key == ALL ? "" : " key " + key + " v" + version)
        + (" " + outcome + " #" + id)
        + ((kind.isRead() || kind == Kind.UPDATE) && detail != NONE ? ", saw #" + detail : "");
  }
}
