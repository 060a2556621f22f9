/**
 * What protects the origin from a cache. Each query needs a {@link
 * io.tieredcache.internal.origin.LoadPermit} from its cache's {@link
 * io.tieredcache.internal.origin.OriginGuard}, which bounds the number and the rate of queries and
 * has the circuit breaker. {@link io.tieredcache.internal.origin.OutageRule} decides which of a
 * loader's exceptions mean that the origin is unavailable.
 */
@NullMarked
package io.tieredcache.internal.origin;

import org.jspecify.annotations.NullMarked;
