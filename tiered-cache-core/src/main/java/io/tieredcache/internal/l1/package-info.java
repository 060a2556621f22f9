/**
 * The L1: entries in Caffeine, and what keeps an outdated value from entering it. {@link
 * io.tieredcache.internal.l1.LocalTier} has a reservation for each key that is being read, which a
 * change cancels. {@link io.tieredcache.internal.l1.RecentChanges} does the same job for adapters,
 * which do not know in advance what they will read. Nothing here does I/O or knows of L2.
 */
@NullMarked
package io.tieredcache.internal.l1;

import org.jspecify.annotations.NullMarked;
