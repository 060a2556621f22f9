/** Time, threads and checks that all layers use. */
@NullMarked
package io.tieredcache.internal.util;

import org.jspecify.annotations.NullMarked;
