/** Time, threads and checks that all layers use. */
@NullMarked
package io.tieredcache.internal.runtime;

import org.jspecify.annotations.NullMarked;
