/** Tiered Cache and its peers behind one interface, each set up at its best. */
@NullMarked
package io.tieredcache.benchmarks.peers;

import org.jspecify.annotations.NullMarked;
