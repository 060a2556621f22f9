/** The query cache: the regions of results, and the tables' tokens that end them. Not API. */
@NullMarked
package io.tieredcache.hibernate.query;

import org.jspecify.annotations.NullMarked;
