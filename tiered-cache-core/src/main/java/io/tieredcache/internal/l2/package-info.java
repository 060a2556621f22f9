/**
 * What the engine asks of L2: {@link io.tieredcache.internal.l2.Command}s with their replies, and
 * the {@link io.tieredcache.internal.l2.ChangeFeed}. {@code InProcessL2} answers without Redis.
 * With Redis, the package {@code sync} answers, on top of a {@link
 * io.tieredcache.internal.l2.Store}.
 */
@NullMarked
package io.tieredcache.internal.l2;

import org.jspecify.annotations.NullMarked;
