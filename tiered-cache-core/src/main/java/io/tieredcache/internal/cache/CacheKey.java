package io.tieredcache.internal.cache;

/**
 * A key in both of its forms.
 *
 * @param instance the cache's private copy, by which L1 knows the key. It is never handed out.
 * @param text the canonical text, by which L2 and the bus know the key
 * @param length roughly how many characters of heap the key takes
 */
public record CacheKey<K>(K instance, String text, int length) {}
