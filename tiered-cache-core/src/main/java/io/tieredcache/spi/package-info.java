/** What a bus, a codec, a clock or an adapter for another caching API implements or calls. */
@NullMarked
package io.tieredcache.spi;

import org.jspecify.annotations.NullMarked;
