package io.tieredcache;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.spi.Row;
import io.tieredcache.spi.ValueCodec;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Configures a {@link TieredCache}. Of two calls that set the same thing, the later wins. A builder
 * is not safe for concurrent use, and changing it does not affect a cache that it has built.
 *
 * <p>Building throws {@link IllegalArgumentException} for an invalid setting, and {@link
 * IllegalStateException} if the manager is closed or already has a cache of this name.
 *
 * <p>The functions given here, such as the weigher and the fallback, run on a caller's thread or on
 * the manager's, never on an I/O thread. They must be safe for concurrent use.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface CacheBuilder<K, V> extends Unwrappable {

  /** Returns the name of the cache. */
  String name();

  /** Sets how long an entry is fresh after it was stored. The default is 10 minutes. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> timeToLive(Duration timeToLive);

  /**
   * Chooses each entry's time to live. Zero stores nothing, and ends the key's older value. A
   * century or more means that it never expires.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> timeToLive(BiFunction<? super K, ? super V, Duration> timeToLive);

  /** Keeps entries fresh until they are changed or evicted. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> neverExpire();

  /**
   * Chooses the time to live by use: {@code cold} at first, and up to {@code hot} for a key that
   * the reloading node read often since it was last stored.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> timeToLiveByPopularity(Duration cold, Duration hot);

  /** Spreads the deadlines of entries. The default shortens each by up to a tenth. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> jitter(Jitter jitter);

  /**
   * Gives each value tags, by which {@link TieredCacheManager#invalidateTag} ends it. The function
   * runs whenever a value is stored, and not for a "not found". An entry may have up to 1,000 tags,
   * each of 1 to 512 bytes of UTF-8. If it has others, or the function throws, a put fails and a
   * loaded value is returned without being cached.
   *
   * <p>A value that was stored by a node without such a function is a miss in this cache.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> tags(BiFunction<? super K, ? super V, ? extends Collection<String>> tagsOf);

  /** Sets how expired entries serve as backups. The default is {@link Backup#permanent}. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> backup(Backup backup);

  /**
   * Reloads an entry in the background when it is read within this time of its deadline, but not in
   * the first half of its life. Needs a loader.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> refreshAhead(Duration lead);

  /**
   * Like {@link #refreshAhead}, for settings that caches share: one without a loader ignores it.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> refreshAheadIfLoading(Duration lead);

  /**
   * Sets how long "not found" is cached; zero turns that off. The default is one minute, or the
   * time to live if that is shorter.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> nullTimeToLive(Duration timeToLive);

  /**
   * Bounds the entries in this node's L1. By default, all L1s of the JVM that have neither this nor
   * a {@link #maximumWeight} share an eighth of the maximum heap.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> maximumSize(long entries);

  /** Bounds L1 by weight instead. Without a {@link #weigher}, that is the encoded size in bytes. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> maximumWeight(long weight);

  /** Weighs entries for {@link #maximumWeight}. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> weigher(ToIntBiFunction<? super K, ? super V> weigher);

  /** Gives all readers the same instance of a mutable value, which none of them may then change. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> shareValues();

  /** Replaces the default codec. What it instantiates is then up to the codec. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> codec(ValueCodec<V> codec);

  /** Allows values to hold classes of these packages and their sub-packages. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> allowPackages(String... packages);

  /** Allows values to hold these classes, and what their fields declare. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> allowClasses(Class<?>... classes);

  /** Rejects impossible keys: reading one yields null at once, and storing one throws. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> keyValidator(Predicate<? super K> isPossible);

  /** Rejects keys that were neither seeded nor changed: reading one yields null without a load. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> bloomGuard(BloomGuard<K> guard);

  /**
   * Bounds this node's origin queries in progress; others wait their turn. A query that is past its
   * {@link #loadTimeout}, or whose loader waits for a cache, does not count. The default is 64.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> maximumConcurrentLoads(int loads);

  /**
   * Bounds a load, waiting included. A loader that overruns is interrupted, and its result is not
   * used. The default is 30 seconds.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> loadTimeout(Duration timeout);

  /** Bounds this node's origin queries per second; others wait their turn. The default is none. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> maximumLoadsPerSecond(int loads);

  /**
   * Lets this node run the loader so many times a second, to check entries that L1 answers with.
   * One that differs from the origin is logged and invalidated, which finds a forgotten {@code
   * invalidate}. The default is 0. It needs a loader that works without a caller's {@link
   * #context}.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> originAuditsPerSecond(int loads);

  /**
   * Refuses loads for a while after so many outages in a row, for different keys; zero failures
   * turns that off. The default is 20 failures and 2 seconds.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> circuitBreaker(int failures, Duration openFor);

  /**
   * Replaces the rule for which of a loader's exceptions mean that the origin is unavailable. It is
   * asked about the exception and each of its causes, and one yes is enough. The default is {@link
   * LoadException#isOutage}. This cache's own refusals and timeouts are always outages.
   *
   * <p>Only an outage is answered from the backup or the {@link #fallback}, or counts for the
   * {@link #circuitBreaker}. Any other exception is the origin's answer: the caller gets it, as the
   * cause of a {@link LoadException}, and the key's backup ends on all nodes.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> outageWhen(Predicate<? super Throwable> isOutage);

  /** Answers in an {@linkplain #outageWhen outage} if there is no backup. It is never cached. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> fallback(
      BiFunction<? super K, ? super LoadException, ? extends @Nullable V> fallback);

  /**
   * Carries a caller's context, such as its tenant or MDC, to loaders that run on other threads.
   * Background refreshes share a bulk query only if their contexts are equal. In a map, such as the
   * MDC, the ids of traces and spans do not count.
   *
   * @param capture called on the caller's thread
   * @param runWith runs the task, on the current thread, in the captured context
   */
  @CanIgnoreReturnValue
  <C extends @Nullable Object> CacheBuilder<K, V> context(
      Supplier<C> capture, BiConsumer<C, Runnable> runWith);

  /**
   * Sets whether each read first catches up with Redis, as {@link TieredCacheManager#sync} does. A
   * read then sees every change that Redis acknowledged before it began. That costs one round trip,
   * even for an L1 hit, which concurrent reads share. If the node cannot catch up, the read fails
   * with {@link StoreException} and runs no loader. The default is false.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> strictReads(boolean strict);

  /**
   * Adds a listener. A cache's listeners are called in order and one at a time, on the manager's
   * {@linkplain ManagerBuilder#executor executor}.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> listener(CacheListener<K> listener);

  /**
   * Invalidates a key whenever a row of the table changes, whoever changed it. The key is the
   * column's value in the old and in the new row. If an event does not tell that, the cache is
   * cleared. A cache may follow any number of tables, and the manager needs a {@linkplain
   * ManagerBuilder#rowSource row source}.
   *
   * @param table its name in any case, with its schema if another one has a namesake
   * @param column one that {@link Row#get} can read as the cache's key type
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> followKey(String table, String column);

  /**
   * Like {@link #followKey(String, String)}, with a function that makes the key. It returns null if
   * no entry depends on the row. If it throws, the cache is cleared.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> followKey(String table, Function<? super Row, ? extends @Nullable K> keyOf);

  /**
   * Like {@link #followKey(String, String)}, but invalidates a {@linkplain #tags tag}.
   *
   * @param template the tag, with columns in braces, such as {@code product:{id}}. A row in which
   *     one of them is null has no tag.
   */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> followTag(String table, String template);

  /** Like {@link #followKey(String, String)}, but any change of the table clears the cache. */
  @CanIgnoreReturnValue
  CacheBuilder<K, V> followTable(String table);

  /** Builds a cache without a loader of its own. */
  TieredCache<K, V> build();

  /** Builds a cache that loads, and refreshes in the background, one key at a time. */
  TieredCache<K, V> build(Loader<? super K, ? extends V> loader);

  /** Builds a cache that has one loader for single keys and one for several. */
  TieredCache<K, V> build(Loader<? super K, ? extends V> loader, BulkLoader<K, V> bulkLoader);

  /** Builds a cache that loads, and refreshes in the background, many keys with one query. */
  TieredCache<K, V> buildBulk(BulkLoader<K, V> loader);

  /** Builds a cache whose loader does not block. */
  TieredCache<K, V> buildAsync(
      Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader);

  /** Builds a cache whose bulk loader does not block. */
  TieredCache<K, V> buildAsyncBulk(
      Function<? super Set<K>, ? extends CompletionStage<? extends Map<K, ? extends V>>> loader);
}
