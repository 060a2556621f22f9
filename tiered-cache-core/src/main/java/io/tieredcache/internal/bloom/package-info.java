/**
 * The Bloom guard, which rejects keys that the origin does not have. {@link
 * io.tieredcache.internal.bloom.BloomKeeper} keeps one cache's filter complete, {@code Seeder}
 * fills a new one from the origin, and {@code FilterStore} shares it through L2, so that only one
 * node has to scan the origin.
 */
@NullMarked
package io.tieredcache.internal.bloom;

import org.jspecify.annotations.NullMarked;
