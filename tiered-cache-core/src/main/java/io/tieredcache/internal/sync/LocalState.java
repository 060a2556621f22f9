package io.tieredcache.internal.sync;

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

  /** Forgets everything, because unknown changes may have happened. */
  void forget(boolean announce);

  /** Forgets one cache, because unknown keys of it have changed, and tells its listeners so. */
  void forgetCache(String cache);

  /** Returns a change for each key that an outside producer may have meant by this one's. */
  List<Change> spellingsOf(Change outside);
}
