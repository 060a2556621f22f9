/**
 * All that touches Hibernate's internals or differs between its versions. It is checked at the
 * start.
 */
@NullMarked
package io.tieredcache.hibernate.internal.compat;

import org.jspecify.annotations.NullMarked;
