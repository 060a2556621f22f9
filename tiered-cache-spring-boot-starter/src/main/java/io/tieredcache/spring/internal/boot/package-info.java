/** The auto-configuration, and the {@code CacheManager} that it gives the application. */
@NullMarked
package io.tieredcache.spring.internal.boot;

import org.jspecify.annotations.NullMarked;
