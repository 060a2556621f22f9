package io.tieredcache.internal.sync;

import io.tieredcache.internal.l2.Place;
import io.tieredcache.spi.Change;
import java.util.List;

/** The node's local state, which must follow the changes. Called on any thread. */
public interface LocalState {

  /**
   * Applies changes.
   *
   * @param announce whether listeners should hear of them; if not, they have or will
   */
  void apply(List<Change> changes, boolean announce);

  /**
   * Applies and announces another node's changes. An entry that one of them has overwritten may go
   * on answering while its new value is read from Redis, but only until {@link #dropReplaced}.
   */
  default void applyAndRefill(List<Change> changes, Place place) {
    apply(changes, true);
  }

  /** Starts the reads for those refills. It is called under no lock. */
  default void sendRefills() {}

  /** Drops the entries that still answer while they are refilled. */
  default void dropReplaced() {}

  /** Forgets everything, because unknown changes may have happened. */
  void forget(boolean announce);

  /** Forgets one cache, because unknown keys of it have changed, and tells its listeners so. */
  void forgetCache(String cache);

  /** Returns a change for each key that an outside producer may have meant by this one's. */
  List<Change> spellingsOf(Change outside);

  /** Returns whether the records of a cache are likely to have tags. */
  default boolean usesTags(String cache) {
    return false;
  }
}
