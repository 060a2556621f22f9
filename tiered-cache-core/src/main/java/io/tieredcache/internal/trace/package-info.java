/**
 * What a cache tells of its work: spans for a tracer, and debug lines for each key. {@link
 * io.tieredcache.internal.trace.CacheTrace} has both, and {@link
 * io.tieredcache.internal.trace.TracedL2} feeds it the round trips. An L1 hit reaches neither.
 */
@NullMarked
package io.tieredcache.internal.trace;

import org.jspecify.annotations.NullMarked;
