/** The API. Start at {@link io.tieredcache.TieredCacheManager#builder}. */
@NullMarked
package io.tieredcache;

import org.jspecify.annotations.NullMarked;
