/** The L1: Caffeine, and the reservations that fence what enters it. */
@NullMarked
package io.tieredcache.internal.local;

import org.jspecify.annotations.NullMarked;
