/**
 * Runs nodes under faults and checks what they saw against the promises.
 *
 * <p>A {@code Run} starts the servers and a {@code Fleet} of nodes. Each node drives a {@code
 * Workload} against one {@code Origin}, while a {@code Schedule} injects {@code Faults}. All of
 * them write to one {@code History}, which is all that the {@code Checker} reads.
 */
@NullMarked
package io.tieredcache.benchmarks.chaos;

import org.jspecify.annotations.NullMarked;
