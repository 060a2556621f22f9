package io.tieredcache.internal.audit;

import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.l1.Entry;

/** An entry with which L1 was answering reads of a key. */
record Sample<K, V>(CacheKey<K> key, Entry<V> entry) {}
