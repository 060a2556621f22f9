/**
 * The regions of entities, collections and natural ids, with their keys and entries. Start at
 * {@code DataAccess}. Not API.
 */
@NullMarked
package io.tieredcache.hibernate.region;

import org.jspecify.annotations.NullMarked;
