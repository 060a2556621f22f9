/** Settings from files, properties and the environment, for the builder and all adapters. */
@NullMarked
package io.tieredcache.config;

import org.jspecify.annotations.NullMarked;
