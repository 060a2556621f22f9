/** The only package that uses Apache Fory, or reaches into the JDK's private fields. */
@NullMarked
package io.tieredcache.internal.fory;

import org.jspecify.annotations.NullMarked;
