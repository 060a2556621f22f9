package io.tieredcache.internal.cache;

import io.tieredcache.TieredCacheException;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.LoadScope;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.tag.Tagger;
import io.tieredcache.internal.trace.CacheTrace;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The data of one cache on this node: its L1, and how keys and values get in and out. It does no
 * I/O, and knows neither the read path nor the write path, which both work on it. Its text names
 * the cache in messages.
 */
public final class LocalCache<K, V> {
  public final String name;
  public final KeyMapper<K> keys;
  public final ValueMapper<K, V> values;
  public final ExpiryPolicy<K, V> expiry;
  public final Tagger<K, V> tagger;
  public final LocalTier<K, V> l1;
  public final StatsCounter stats;
  public final CacheTrace trace;

  /** Captures the current thread's context, as an executor that runs a task in it. */
  public final Supplier<Executor> context;

  /** Runs the steps of calls for which no thread waits. */
  public final Executor steps;

  private volatile boolean closed;

  public LocalCache(
      String name,
      KeyMapper<K> keys,
      ValueMapper<K, V> values,
      LocalTier<K, V> l1,
      Supplier<Executor> context,
      Executor steps) {
    this.name = name;
    this.keys = keys;
    this.values = values;
    this.expiry = values.expiry;
    this.tagger = values.tagger;
    this.l1 = l1;
    this.stats = new StatsCounter(describe(name));
    this.trace = new CacheTrace(name);
    this.context = context;
    this.steps = steps;
  }

  public static String describe(String name) {
    return "cache " + Text.quote(name);
  }

  /** Returns the caller for a call that this thread only starts. */
  public Caller asyncCaller() {
    return new Caller.Async(steps, context.get(), LoadScope.current(), trace.currentSpan());
  }

  /** Returns how often the key's entry was read, if its successor's lifetime depends on that. */
  public int hitsOf(CacheKey<K> key) {
    Entry<V> entry = expiry.dependsOnHits() ? l1.findValue(key.instance()) : null;
    return entry == null ? 0 : entry.hits();
  }

  /** Throws {@link IllegalArgumentException} if the value cannot be stored. */
  public Draft<V> draft(
      CacheKey<K> key,
      V value,
      @Nullable Duration exactLife,
      Collection<String> tags,
      @Nullable Fence fence) {
    return values.draft(key.instance(), value, hitsOf(key), exactLife, tags, fence);
  }

  /**
   * A loaded value that cannot be stored still reaches its caller, and only ends the old one.
   *
   * @param tags yields those that the call gives
   * @param fence when the value was read
   */
  public Draft<V> draftOfLoaded(
      CacheKey<K> key,
      @Nullable V value,
      int hits,
      @Nullable Duration exactLife,
      Supplier<? extends Collection<String>> tags,
      Fence fence) {
    try {
      return values.draft(key.instance(), value, hits, exactLife, tags.get(), fence);
    } catch (RuntimeException | Error e) {
      stats.countUncached(value, e);
      return Draft.nothing();
    }
  }

  public boolean isClosed() {
    return closed;
  }

  public void close() {
    closed = true;
    l1.close();
  }

  public void checkOpen() {
    if (closed) {
      throw closedException();
    }
  }

  public IllegalStateException closedException() {
    return new IllegalStateException("The " + this + " is closed");
  }

  public TieredCacheException interruptedException() {
    return new TieredCacheException(
        "Interrupted while waiting for " + this, new InterruptedException());
  }

  @Override
  public String toString() {
    return describe(name);
  }
}
