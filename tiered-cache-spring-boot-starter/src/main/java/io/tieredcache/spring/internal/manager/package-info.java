/** Spring's {@code CacheManager}: builds the caches and knows their names. */
@NullMarked
package io.tieredcache.spring.internal.manager;

import org.jspecify.annotations.NullMarked;
