/** The query cache: the regions of results, and the tables' tokens that end them. */
@NullMarked
package io.tieredcache.hibernate.internal.query;

import org.jspecify.annotations.NullMarked;
