/** Reads the starter's settings, and Spring's own, from the application's environment. */
@NullMarked
package io.tieredcache.spring.internal.settings;

import org.jspecify.annotations.NullMarked;
