/**
 * Looks inside a namespace without changing it. Start at {@link
 * io.tieredcache.internal.inspect.DefaultInspector}, which joins what L1 holds with what an {@link
 * io.tieredcache.internal.l2.L2Reader} finds. {@link io.tieredcache.internal.inspect.Registrar} is
 * the one part that writes: it tells Redis a node's name and state.
 */
@NullMarked
package io.tieredcache.internal.inspect;

import org.jspecify.annotations.NullMarked;
