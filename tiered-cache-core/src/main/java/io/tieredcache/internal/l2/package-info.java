/** What the engine asks of the shared tier, the format of its records, and the in-process tier. */
@NullMarked
package io.tieredcache.internal.l2;

import org.jspecify.annotations.NullMarked;
