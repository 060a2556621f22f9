/**
 * Hibernate's second-level cache on Tiered Cache. Start at {@link
 * io.tieredcache.hibernate.TieredRegionFactory}.
 */
@NullMarked
package io.tieredcache.hibernate;

import org.jspecify.annotations.NullMarked;
