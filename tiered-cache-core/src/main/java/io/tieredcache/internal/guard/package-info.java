/** What protects the origin: limits on loads, their deadlines, and the Bloom filter. */
@NullMarked
package io.tieredcache.internal.guard;

import org.jspecify.annotations.NullMarked;
