/** Counts origin queries with each guard on and off. */
@NullMarked
package io.tieredcache.benchmarks.guards;

import org.jspecify.annotations.NullMarked;
