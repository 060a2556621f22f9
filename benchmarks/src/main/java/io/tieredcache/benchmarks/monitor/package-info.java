/** Runs the dashboard's queries and the alert rules on a real Prometheus. */
@NullMarked
package io.tieredcache.benchmarks.monitor;

import org.jspecify.annotations.NullMarked;
