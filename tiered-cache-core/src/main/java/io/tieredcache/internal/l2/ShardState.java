package io.tieredcache.internal.l2;

import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.List;

/**
 * A shard, as one poll found it.
 *
 * @param term identifies the numbering; it changes with each new primary and each new epoch
 * @param previousTerm the term that a failover or restart ended, or 0 in a new epoch
 * @param survived the last number of the previous term that this Redis holds
 * @param verified whether a node has replayed what the previous term lost
 * @param checkpoint the place on the bus before which this shard lacks nothing; empty if unknown
 * @param logStart the number after which {@code entries} start; -1 if the log lacks that place
 */
public record ShardState(
    long term,
    long latest,
    long termAgeMillis,
    long previousTerm,
    long survived,
    boolean verified,
    String checkpoint,
    long checkpointAgeMillis,
    boolean hasLocks,
    long logStart,
    List<LogEntry> entries) {

  /** Returns whether this Redis holds the change that an event tells of. */
  public boolean holds(Event event) {
    return event.term() == term
        || (previousTerm != 0 && event.term() == previousTerm && event.number() <= survived);
  }

  /**
   * One numbered batch of changes.
   *
   * @param isSummary whether the log has dropped the keys of a large batch. Each change then
   *     invalidates a whole cache, of which only some unknown keys have changed.
   */
  public record LogEntry(Author author, List<Change> changes, boolean isSummary) {}

  /** Who made a batch of changes. */
  public enum Author {
    THIS_NODE,
    OTHER_NODE,
    /** An import or a lock's expiry, for which no event is published. */
    NOBODY
  }
}
