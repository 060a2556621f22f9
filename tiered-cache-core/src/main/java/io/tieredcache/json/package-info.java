/** A codec that stores JSON. Only this package needs Jackson. */
@NullMarked
package io.tieredcache.json;

import org.jspecify.annotations.NullMarked;
