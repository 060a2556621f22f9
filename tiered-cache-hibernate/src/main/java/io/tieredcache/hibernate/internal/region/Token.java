package io.tieredcache.hibernate.internal.region;

import io.tieredcache.adapter.CacheAccess;

/**
 * A random value that stands for one state of a table or row, which then acts as a tag: a write
 * ends entries whose keys it does not know. The core {@linkplain CacheAccess#stamp makes and
 * fences} these tokens as it does those of all tags.
 *
 * <p>They lie under the table's or row's own key, and the entries list them in their values. That
 * is a stored format, by which nodes of different releases invalidate each other.
 */
public interface Token {}
