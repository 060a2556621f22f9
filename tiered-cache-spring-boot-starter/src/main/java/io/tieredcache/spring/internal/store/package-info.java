/** One cache of the engine, as the starter reads and changes it. */
@NullMarked
package io.tieredcache.spring.internal.store;

import org.jspecify.annotations.NullMarked;
