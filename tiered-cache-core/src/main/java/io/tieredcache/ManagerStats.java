package io.tieredcache;

import java.time.Duration;

/**
 * One node's counts of its traffic with Redis and the bus.
 *
 * @param redisRequests scripts sent to Redis, each of which may serve many calls
 * @param redisFailures scripts that failed or timed out
 * @param eventsPublished events that the bus took
 * @param publishFailures events that the bus did not take
 * @param eventsApplied other nodes' events that this node first heard of through the bus
 * @param totalEventLag the time those took from writer to here, by the two wall clocks
 * @param malformedEvents records on the bus that were skipped
 * @param repairs batches of changes that this node first learnt of from the log in Redis
 * @param imports changes that Redis lacked and this node applied to it
 * @param localFlushes times that L1 was emptied because changes had been missed
 */
public record ManagerStats(
    long redisRequests,
    long redisFailures,
    long eventsPublished,
    long publishFailures,
    long eventsApplied,
    Duration totalEventLag,
    long malformedEvents,
    long repairs,
    long imports,
    long localFlushes) {}
