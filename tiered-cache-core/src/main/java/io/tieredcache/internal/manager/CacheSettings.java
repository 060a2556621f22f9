package io.tieredcache.internal.manager;

import io.tieredcache.BloomGuard;
import io.tieredcache.CacheBuilder;
import io.tieredcache.CacheListener;
import io.tieredcache.LoadException;
import io.tieredcache.internal.cache.ExpiryPolicy;
import io.tieredcache.internal.cache.ValueMapper;
import io.tieredcache.internal.key.KeyCodec;
import io.tieredcache.internal.origin.OriginGuard;
import io.tieredcache.internal.read.Origin;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A cache's checked settings; see {@link CacheBuilder}.
 *
 * @param maximum the bound of L1, unless that takes a share of the heap
 * @param context captures the current thread's context, as an executor that runs a task in it
 */
record CacheSettings<K, V>(
    String name,
    KeyCodec<K> keyCodec,
    Predicate<? super K> keyValidator,
    ValueMapper.Settings<K, V> values,
    long maximum,
    ExpiryPolicy<K, V> expiry,
    boolean strictReads,
    @Nullable Origin<K, V> origin,
    OriginGuard.Limits limits,
    Predicate<? super Throwable> outageRule,
    @Nullable BiFunction<? super K, ? super LoadException, ? extends @Nullable V> fallback,
    @Nullable BloomGuard<K> bloomGuard,
    Supplier<Executor> context,
    List<CacheListener<K>> listeners) {}
