/**
 * What this project's own modules need of the core, beyond its API. It is exported to those modules
 * only, and may change in any release.
 *
 * <p>An adapter reaches the engine through {@link io.tieredcache.Unwrappable#unwrap}, as the {@code
 * of} method of each {@code ...Access} interface does. So it also works with a decorated or proxied
 * manager or cache.
 */
@NullMarked
package io.tieredcache.adapter;

import org.jspecify.annotations.NullMarked;
