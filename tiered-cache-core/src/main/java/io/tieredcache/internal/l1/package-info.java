/** The L1: Caffeine, and the reservations that fence what enters it. */
@NullMarked
package io.tieredcache.internal.l1;

import org.jspecify.annotations.NullMarked;
