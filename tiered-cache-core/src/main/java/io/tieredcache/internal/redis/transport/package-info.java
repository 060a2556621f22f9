/** Sockets to Redis. This is the only package that uses Redisson, its internals included. */
@NullMarked
package io.tieredcache.internal.redis.transport;

import org.jspecify.annotations.NullMarked;
