/**
 * The manager, its builders, and the views through which a cache is called. Nothing here decides
 * how a cache behaves. The builders check what they have collected. {@code CacheEngine} then puts
 * one cache together from the parts of the other packages, and the blocking, asynchronous and
 * adapter views pass each call on to its read path or its write path.
 */
@NullMarked
package io.tieredcache.internal.manager;

import org.jspecify.annotations.NullMarked;
