/** The manager and the cache, which check each call and hand it to the parts below. */
@NullMarked
package io.tieredcache.jcache.internal;

import org.jspecify.annotations.NullMarked;
