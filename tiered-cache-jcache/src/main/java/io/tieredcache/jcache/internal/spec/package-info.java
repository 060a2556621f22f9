/** The specification's conventions, which all other packages follow. */
@NullMarked
package io.tieredcache.jcache.internal.spec;

import org.jspecify.annotations.NullMarked;
