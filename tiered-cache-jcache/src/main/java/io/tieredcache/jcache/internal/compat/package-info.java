/** All that knows Hibernate's internals, for applications that use {@code hibernate-jcache}. */
@NullMarked
package io.tieredcache.jcache.internal.compat;

import org.jspecify.annotations.NullMarked;
