/**
 * Invalidates what the database's own log says has changed. {@link
 * io.tieredcache.internal.rows.RowFollower} reads a {@code RowSource} for each {@code Subscription}
 * whose lease this node holds, a {@code TableMapping} traces each row to keys or tags, and an
 * {@code InvalidationBatch} makes the changes.
 *
 * <p>The leases and offsets are in Redis, not in a Kafka consumer group. So a site needs no name,
 * nodes may follow different caches, and a Redis that loses its data loses the offsets with it.
 */
@NullMarked
package io.tieredcache.internal.rows;

import org.jspecify.annotations.NullMarked;
