/** Spring's {@code Cache} on the engine: hits, misses and {@code sync=true} loads. */
@NullMarked
package io.tieredcache.spring.internal.cache;

import org.jspecify.annotations.NullMarked;
