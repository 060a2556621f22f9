/** Turns keys into canonical text and values into bytes, and decides which values can be shared. */
@NullMarked
package io.tieredcache.internal.codec;

import org.jspecify.annotations.NullMarked;
