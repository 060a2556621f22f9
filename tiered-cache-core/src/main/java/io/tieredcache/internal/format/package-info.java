/** The layout of what is stored in Redis. Nothing here does I/O. */
@NullMarked
package io.tieredcache.internal.format;

import org.jspecify.annotations.NullMarked;
