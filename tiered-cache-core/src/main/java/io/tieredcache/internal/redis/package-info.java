/** The store on Redis: key names, batching, and the wire format of the scripts. */
@NullMarked
package io.tieredcache.internal.redis;

import org.jspecify.annotations.NullMarked;
