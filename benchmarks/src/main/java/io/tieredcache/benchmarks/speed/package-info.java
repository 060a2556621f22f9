/**
 * {@code ./dev bench}: speed beside the peers. To add rows, implement {@link
 * io.tieredcache.benchmarks.speed.Suite} and list it in {@code Suites}.
 */
@NullMarked
package io.tieredcache.benchmarks.speed;

import org.jspecify.annotations.NullMarked;
