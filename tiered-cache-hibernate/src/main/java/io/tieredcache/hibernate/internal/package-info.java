/** Builds the parts of one persistence unit, and starts and stops them. */
@NullMarked
package io.tieredcache.hibernate.internal;

import org.jspecify.annotations.NullMarked;
