package io.tieredcache.internal.transaction;

import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.write.FencedWriter;
import io.tieredcache.internal.write.WritePath;

/** A cache, as far as a commit needs it. Its paths take effect at once. */
public record Participant<K, V>(
    LocalCache<K, V> cache, Node node, WritePath<K, V> writes, FencedWriter<K, V> fencedWrites) {}
