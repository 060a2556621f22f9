/** {@code ./dev demo}: a shop of three nodes, through a good day and a bad one. */
@NullMarked
package io.tieredcache.benchmarks.demo;

import org.jspecify.annotations.NullMarked;
