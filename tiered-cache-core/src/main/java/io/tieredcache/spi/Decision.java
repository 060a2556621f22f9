package io.tieredcache.spi;

import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A function for {@link CacheAccess#update} that takes a closer part in it. To a decision, a record
 * that this node cannot read is a missing value, as it is to a read.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface Decision<K, V> extends Function<@Nullable V, Update<V>> {

  /** Returns whether to fence whoever is loading a missing key, rather than wait for them. */
  boolean overtakesLoads();

  /** Returns the lease of an earlier {@link Update#claim} to carry on under, or 0. */
  long claim();

  /** Called before each run of the function. */
  void onRead(Reading<K, V> reading);

  /** Called once a value is stored, with a source of copies of it. */
  void onStored(Supplier<@Nullable V> value);

  /**
   * What a run of the function rests on.
   *
   * @param key yields copies of the key
   * @param value yields copies of the value, whatever the function does to its own
   * @param version tells values apart; 0 if there is none
   * @param lease the lease under which the function runs, or 0
   * @param <K> the type of keys
   * @param <V> the type of values
   */
  record Reading<K, V>(Supplier<K> key, Supplier<@Nullable V> value, long version, long lease) {}
}
