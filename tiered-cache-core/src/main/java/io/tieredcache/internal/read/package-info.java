/**
 * Everything that reads a cache. A get that misses reads top to bottom in four classes:
 *
 * <ol>
 *   <li>{@link io.tieredcache.internal.read.ReadPath} probes L1, and in the end makes the answer.
 *   <li>{@link io.tieredcache.internal.read.MissHandler} reserves the key and asks L2 for its
 *       record or its lease. Then it answers, waits for whoever loads the key, or has it loaded.
 *   <li>{@link io.tieredcache.internal.read.LoadRunner} gets a permit and runs the loader.
 *   <li>{@link io.tieredcache.internal.read.LoadCompleter} stores the result under the lease, and
 *       wakes the callers.
 * </ol>
 *
 * <p>Each key travels through these as a {@code PendingRead}, and a single key is a batch of one.
 * {@link io.tieredcache.internal.read.BulkReader} and {@link
 * io.tieredcache.internal.read.Refresher} only form other batches.
 */
@NullMarked
package io.tieredcache.internal.read;

import org.jspecify.annotations.NullMarked;
