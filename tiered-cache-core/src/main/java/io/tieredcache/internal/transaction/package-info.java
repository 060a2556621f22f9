/**
 * Holds back what a database transaction does to the caches, until it commits. The builder's calls,
 * JCache and Spring all come here.
 *
 * <p>Start at {@link io.tieredcache.internal.transaction.Transaction}. It has one {@code
 * PendingChanges} for each cache that it has used, which the read path and the write path are given
 * in place of the shared tiers. A commit then takes four steps:
 *
 * <ol>
 *   <li>{@code LockSet} locks the changed keys. That invalidates them, and no node stores a value
 *       for a locked key, so nothing is stale even if this node dies now.
 *   <li>The database commits.
 *   <li>{@code LockSet} unlocks, which invalidates again and so fences whoever read the old rows.
 *   <li>The puts and fills are stored, unless anyone else has changed their keys since the
 *       transaction began.
 * </ol>
 */
@NullMarked
package io.tieredcache.internal.transaction;

import org.jspecify.annotations.NullMarked;
