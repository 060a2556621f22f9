/** Micrometer meters and observations. Only this package needs Micrometer on the class path. */
@NullMarked
package io.tieredcache.metrics;

import org.jspecify.annotations.NullMarked;
