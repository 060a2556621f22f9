/** The JCache (JSR-107) provider: a translation of its calls onto the engine. */
@NullMarked
package io.tieredcache.jcache;

import org.jspecify.annotations.NullMarked;
