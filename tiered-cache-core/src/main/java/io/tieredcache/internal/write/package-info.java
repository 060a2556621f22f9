/**
 * Everything that alters a cache. A put reads top to bottom in three classes:
 *
 * <ol>
 *   <li>{@link io.tieredcache.internal.write.WritePath} prepares it on the caller's thread, and
 *       starts it after this node's earlier changes of the key.
 *   <li>{@link io.tieredcache.internal.write.WriteSender} reserves the key in L1 and sends the
 *       command to L2. If L2 fails, it records an invalidation on the bus instead.
 *   <li>{@link io.tieredcache.internal.write.ChangeApplier} applies the reply to this node before
 *       the caller returns. It also applies the changes of other nodes, and has the {@link
 *       io.tieredcache.internal.write.Refiller} read the hot keys that they put.
 * </ol>
 *
 * <p>Two kinds of write have a condition. {@link io.tieredcache.internal.write.FencedWriter} stores
 * what an adapter has read from the origin, unless the key has changed since a fence. {@link
 * io.tieredcache.internal.write.AtomicUpdater} reads, decides and writes in one atomic step.
 */
@NullMarked
package io.tieredcache.internal.write;

import org.jspecify.annotations.NullMarked;
