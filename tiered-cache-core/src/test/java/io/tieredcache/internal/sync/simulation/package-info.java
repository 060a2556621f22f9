/**
 * Runs the real sync layer on one thread, against a fake Redis, bus and clock. One seed decides the
 * deployment, the calls, the faults and every delay, so a failure can be replayed exactly.
 *
 * <p>Start at {@link io.tieredcache.internal.sync.simulation.Schedule}, which plays one seed.
 * {@link io.tieredcache.internal.sync.simulation.Judge} holds the promises that each read must
 * keep.
 */
@NullMarked
package io.tieredcache.internal.sync.simulation;

import org.jspecify.annotations.NullMarked;
