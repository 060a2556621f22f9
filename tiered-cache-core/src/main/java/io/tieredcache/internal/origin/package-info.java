/** What protects the origin: limits on loads, the circuit breaker, and the rule for outages. */
@NullMarked
package io.tieredcache.internal.origin;

import org.jspecify.annotations.NullMarked;
