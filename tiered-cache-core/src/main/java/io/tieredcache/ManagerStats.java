package io.tieredcache;

import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** An immutable snapshot of one node's traffic with Redis and the bus, since the node started. */
public final class ManagerStats extends ValueObject {
  private final Map<Count, Long> counts = new EnumMap<>(Count.class);

  /** Creates a snapshot, in which a count that is not given is zero. */
  public ManagerStats(Map<Count, Long> counts) {
    for (Count count : Count.values()) {
      this.counts.put(count, counts.getOrDefault(count, 0L));
    }
  }

  /** Returns the requests sent to Redis. One request may serve many calls. */
  public long redisRequests() {
    return count(Count.REDIS_REQUESTS);
  }

  /** Returns the requests to Redis that failed or timed out. */
  public long redisFailures() {
    return count(Count.REDIS_FAILURES);
  }

  /** Returns the events that the bus accepted from this node. */
  public long eventsPublished() {
    return count(Count.EVENTS_PUBLISHED);
  }

  /** Returns the events that the bus did not accept. */
  public long publishFailures() {
    return count(Count.PUBLISH_FAILURES);
  }

  /** Returns the other nodes' events that this node first learnt of from the bus. */
  public long eventsApplied() {
    return count(Count.EVENTS_APPLIED);
  }

  /** Returns the time that the applied events took to arrive, by the wall clocks of both nodes. */
  public Duration totalEventLag() {
    return Duration.ofNanos(count(Count.EVENT_LAG_NANOS));
  }

  /** Returns the records on the bus that were skipped because they could not be read. */
  public long malformedEvents() {
    return count(Count.MALFORMED_EVENTS);
  }

  /** Returns the batches of changes that this node first learnt of from the change log in Redis. */
  public long repairs() {
    return count(Count.REPAIRS);
  }

  /** Returns the changes that Redis lacked and that this node applied to it. */
  public long imports() {
    return count(Count.IMPORTS);
  }

  /** Returns how often L1 was emptied because this node had missed changes. */
  public long localFlushes() {
    return count(Count.LOCAL_FLUSHES);
  }

  /** Returns the row changes that this node has read from its row source and acted on. */
  public long rowChanges() {
    return count(Count.ROW_CHANGES);
  }

  /** Returns the time from their commits to their invalidations, by both wall clocks. */
  public Duration totalRowDelay() {
    return Duration.ofMillis(count(Count.TOTAL_ROW_DELAY_MILLIS));
  }

  /**
   * Returns how long ago this site was last known to have acted on all row changes, whichever node
   * does that work. It is up to 2 seconds if all is well, and zero if no rows are followed.
   */
  public Duration rowLag() {
    return Duration.ofMillis(count(Count.ROW_LAG_MILLIS));
  }

  /** Returns the row source's events that could not be read, and so cleared the caches. */
  public long unreadableRowEvents() {
    return count(Count.UNREADABLE_ROW_EVENTS);
  }

  /** Returns how often a cache was cleared because a row change did not tell the key or tag. */
  public long untraceableRowClears() {
    return count(Count.UNTRACEABLE_ROW_CLEARS);
  }

  private long count(Count count) {
    return counts.getOrDefault(count, 0L);
  }

  @Override
  List<?> fields() {
    return List.of(counts);
  }

  /** Names a count for the constructor. Later versions add counts. */
  public enum Count {
    /** See {@link ManagerStats#redisRequests}. */
    REDIS_REQUESTS,
    /** See {@link ManagerStats#redisFailures}. */
    REDIS_FAILURES,
    /** See {@link ManagerStats#eventsPublished}. */
    EVENTS_PUBLISHED,
    /** See {@link ManagerStats#publishFailures}. */
    PUBLISH_FAILURES,
    /** See {@link ManagerStats#eventsApplied}. */
    EVENTS_APPLIED,
    /** See {@link ManagerStats#totalEventLag}. */
    EVENT_LAG_NANOS,
    /** See {@link ManagerStats#malformedEvents}. */
    MALFORMED_EVENTS,
    /** See {@link ManagerStats#repairs}. */
    REPAIRS,
    /** See {@link ManagerStats#imports}. */
    IMPORTS,
    /** See {@link ManagerStats#localFlushes}. */
    LOCAL_FLUSHES,
    /** See {@link ManagerStats#rowChanges}. */
    ROW_CHANGES,
    /** See {@link ManagerStats#totalRowDelay}. */
    TOTAL_ROW_DELAY_MILLIS,
    /** See {@link ManagerStats#rowLag}. */
    ROW_LAG_MILLIS,
    /** See {@link ManagerStats#unreadableRowEvents}. */
    UNREADABLE_ROW_EVENTS,
    /** See {@link ManagerStats#untraceableRowClears}. */
    UNTRACEABLE_ROW_CLEARS
  }
}
