/** The conditions and beans of the auto-configuration. */
@NullMarked
package io.tieredcache.spring.internal.boot;

import org.jspecify.annotations.NullMarked;
