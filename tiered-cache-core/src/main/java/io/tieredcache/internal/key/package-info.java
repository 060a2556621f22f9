/**
 * Turns keys into canonical text, and back. Start at {@link io.tieredcache.internal.key.KeyCodec}.
 */
@NullMarked
package io.tieredcache.internal.key;

import org.jspecify.annotations.NullMarked;
