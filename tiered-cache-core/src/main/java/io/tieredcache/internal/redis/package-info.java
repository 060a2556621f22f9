/**
 * The store on Redis: batching, sessions, scripts and the sweep. DESIGN.md in this folder explains
 * it.
 */
@NullMarked
package io.tieredcache.internal.redis;

import org.jspecify.annotations.NullMarked;
