package io.tieredcache.adapter;

import io.tieredcache.internal.runtime.Millis;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What {@link EntryAccess#update} should do with a key.
 *
 * @param action what to do
 * @param value the value to store, if any
 * @param timeToLive the value's exact lifetime, or null for the cache's own
 * @param <V> the type of values
 */
public record Update<V>(Action action, @Nullable V value, @Nullable Duration timeToLive) {

  /** The longest lifetime, a century. Any longer one is cut down to it. */
  public static final Duration FOREVER = Duration.ofMillis(Millis.FOREVER);

  /** Changes nothing. */
  public static <V> Update<V> keep() {
    return new Update<>(Action.KEEP, null, null);
  }

  /** Moves the deadline of the value, as {@link EntryAccess#touch} does. */
  public static <V> Update<V> touch(Duration timeToLive) {
    return new Update<>(Action.TOUCH, null, timeToLive);
  }

  /**
   * Changes nothing, and leaves the lease on the record as a mark that holds nobody up. Any change
   * or other lease wipes it, so a later {@link Decision#claim} can tell that none came between. It
   * lasts a minute at least.
   */
  public static <V> Update<V> claim() {
    return new Update<>(Action.CLAIM, null, null);
  }

  /** Stores a value, as a change. */
  public static <V> Update<V> put(V value) {
    return new Update<>(Action.PUT, value, null);
  }

  /** Stores a value, as a change, under the deadline of the value that it replaces. */
  public static <V> Update<V> amend(V value) {
    return new Update<>(Action.AMEND, value, null);
  }

  /** Stores what was just loaded for a missing key. That is not a change, and is never retried. */
  public static <V> Update<V> fill(V value) {
    return new Update<>(Action.FILL, value, null);
  }

  /** Invalidates the key. */
  public static <V> Update<V> remove() {
    return new Update<>(Action.REMOVE, null, null);
  }

  /** Returns a copy that gives the value this exact lifetime. */
  public Update<V> livingFor(Duration lifetime) {
    return new Update<>(action, value, lifetime);
  }

  /** What to do. */
  public enum Action {
    /** See {@link Update#keep}. */
    KEEP,
    /** See {@link Update#touch}. */
    TOUCH,
    /** See {@link Update#claim}. */
    CLAIM,
    /** See {@link Update#put}. */
    PUT,
    /** See {@link Update#amend}. */
    AMEND,
    /** See {@link Update#fill}. */
    FILL,
    /** See {@link Update#remove}. */
    REMOVE
  }
}
