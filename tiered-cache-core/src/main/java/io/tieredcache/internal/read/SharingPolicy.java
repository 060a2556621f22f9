package io.tieredcache.internal.read;

import io.tieredcache.Lookup.Source;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.RecentChanges;
import io.tieredcache.internal.tag.Tagger;

/**
 * Decides whether a read may take the result of one that it has joined. A change of the key keeps
 * later reads from joining, but a load has no tags until it ends, and no change tells when a lock's
 * owner commits.
 */
record SharingPolicy(Tagger<?, ?> tagger, RecentChanges changes) {
  /** The time is that at which the joined read's call began, on the node's clock. */
  boolean mayShare(PendingRead<?, ?> leader, PendingRead<?, ?> joined, long startedAt) {
    ReadResult<?> result = leader.result.join();
    return result.holdsForOthers()
        && (joined.hasJoined
            || !(leader.loadedUnderLock || mayPredateTag(leader, result, joined, startedAt)));
  }

  private boolean mayPredateTag(
      PendingRead<?, ?> leader, ReadResult<?> result, PendingRead<?, ?> joined, long startedAt) {
    Entry<?> entry = result.entry();
    if (entry != null) {
      boolean joinedBeforeAnyChange =
          result.source() == Source.ORIGIN
              && !leader.since.isNone()
              && leader.since.equals(joined.since);
      return !entry.isCurrent()
          && (!joinedBeforeAnyChange || changes.locks.anyTagUnlockedSince(startedAt));
    }
    // An exception, or a "not found" that is not cached, does not tell which tags concern it.
    Failure failure = result.failure();
    return (failure == null || !failure.isOutage())
        && tagger.hasMetTags()
        && (changes.anyTagMayHaveChanged(leader.since, joined.since)
            || changes.locks.anyTagLockedSince(startedAt));
  }
}
