/**
 * The regions of entities, collections and natural ids, with their keys and entries. Start at
 * {@code DataAccess}.
 */
@NullMarked
package io.tieredcache.hibernate.internal.region;

import org.jspecify.annotations.NullMarked;
