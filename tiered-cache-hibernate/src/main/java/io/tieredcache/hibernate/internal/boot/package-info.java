/** What Hibernate's service loader finds. */
@NullMarked
package io.tieredcache.hibernate.internal.boot;

import org.jspecify.annotations.NullMarked;
