package io.tieredcache.adapter;

import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A function for {@link EntryAccess#update} that takes a closer part in it. To a decision, a record
 * that this node cannot read is a missing value, as it is to a read.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface Decision<K, V> extends Function<@Nullable V, Update<V>> {

  /** Returns the function if it is a decision, or else a decision that only applies it. */
  @SuppressWarnings(
      "unchecked") // A decision is made for the keys of the cache that it is given to.
  static <K, V> Decision<K, V> of(Function<@Nullable V, Update<V>> function) {
    return function instanceof Decision ? (Decision<K, V>) function : function::apply;
  }

  /** Returns what to do if the key has no fresh value. */
  default IfMissing ifMissing() {
    return IfMissing.WAIT;
  }

  /**
   * Returns whether the update stands for a read or write of the origin. In a transaction it then
   * waits for the commit, and is not atomic.
   */
  default boolean followsOrigin() {
    return false;
  }

  /**
   * Returns whether the function decides to remove, whatever it is given. It may then run after the
   * removal, without {@link #onRead}.
   */
  default boolean alwaysRemoves() {
    return false;
  }

  /** Returns the lease of an earlier {@link Update#claim} to carry on under, or 0. */
  default long claim() {
    return 0;
  }

  /** Called before each run of the function. */
  default void onRead(Reading<K, V> reading) {}

  /** Called once a value is stored, with a source of copies of it. */
  default void onStored(Supplier<@Nullable V> value) {}

  /** How an update deals with a missing key, which somebody may be loading. */
  enum IfMissing {
    /** Wait for the lease. */
    WAIT,
    /** Take the lease, or fence whoever holds it. */
    OVERTAKE,
    /** Change nothing, and wait for nobody. */
    SKIP
  }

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
