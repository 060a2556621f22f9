/** Listeners, and the order in which they hear of changes. */
@NullMarked
package io.tieredcache.jcache.internal.event;

import org.jspecify.annotations.NullMarked;
