/** The second-level cache beside its peers: how fast it is, and how often it is stale. */
@NullMarked
package io.tieredcache.benchmarks.hibernate;

import org.jspecify.annotations.NullMarked;
