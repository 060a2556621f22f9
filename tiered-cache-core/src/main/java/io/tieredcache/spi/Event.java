package io.tieredcache.spi;

import java.util.List;

/**
 * A batch of changes, as it travels on the {@link Bus}. A node publishes one after Redis has
 * numbered its changes, or instead if Redis does not answer. A bus must deliver all its components
 * as they were, and must not alter the list, which other threads read.
 *
 * @param shard the shard that numbered the batch, or 0
 * @param term the numbering that {@code number} belongs to, below 2<sup>48</sup>; 0 if no Redis
 *     holds the batch, because its writer reached none or is an outside producer
 * @param number the batch's place in the term, below 2<sup>48</sup>; 0 if only other sites need it.
 *     With term 0: a random id by which the writer knows its own event, or 0
 * @param sentAtMillis the writer's wall clock, for metrics only; 0 if unknown
 * @param changes at least one change
 */
public record Event(int shard, long term, long number, long sentAtMillis, List<Change> changes) {}
