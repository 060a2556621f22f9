/**
 * All that depends on how Spring and Boot work inside, or that differs between their versions. The
 * hooks check their assumptions when the application starts.
 */
@NullMarked
package io.tieredcache.spring.internal.compat;

import org.jspecify.annotations.NullMarked;
