/** The default codec, which turns values into bytes and back. Start at {@code GraphCodec}. */
@NullMarked
package io.tieredcache.internal.value;

import org.jspecify.annotations.NullMarked;
