/**
 * All that touches Hibernate's internals or differs between its versions. It is checked at the
 * start. Not API.
 */
@NullMarked
package io.tieredcache.hibernate.compat;

import org.jspecify.annotations.NullMarked;
