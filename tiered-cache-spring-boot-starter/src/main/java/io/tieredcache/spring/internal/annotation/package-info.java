/**
 * One call of an annotated method. Spring reads a cache and later puts into it, without saying that
 * the two belong together. So each annotation of each call gets its own view of the cache, which
 * remembers when the call began.
 */
@NullMarked
package io.tieredcache.spring.internal.annotation;

import org.jspecify.annotations.NullMarked;
