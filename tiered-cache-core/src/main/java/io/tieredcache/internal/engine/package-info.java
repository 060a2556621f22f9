/**
 * The one engine behind the blocking, asynchronous and adapter views. Each call is a chain of short
 * steps that run on its {@code Caller}: the blocked thread itself, or a pool.
 */
@NullMarked
package io.tieredcache.internal.engine;

import org.jspecify.annotations.NullMarked;
