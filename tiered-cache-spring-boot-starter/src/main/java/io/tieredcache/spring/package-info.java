/** Spring's cache API on the engine, and its auto-configuration. */
@NullMarked
package io.tieredcache.spring;

import org.jspecify.annotations.NullMarked;
