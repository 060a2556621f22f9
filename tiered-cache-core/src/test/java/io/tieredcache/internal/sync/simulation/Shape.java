package io.tieredcache.internal.sync.simulation;

import io.tieredcache.internal.sync.SyncSettings.Limits;
import java.util.List;

/**
 * A deployment. Its bounds may be tiny, so that a few changes reach them.
 *
 * @param shards the number of shards at each site
 */
record Shape(
    List<Integer> shards,
    int nodes,
    boolean hasBus,
    int logEntries,
    int entriesPerPoll,
    Limits limits,
    Channels channels) {
  /** Half of this backlog holds the three stand-ins that each cache may need, or a shard resets. */
  static final Limits TINY = new Limits(18, 1_000);

  /** Which nodes publish and subscribe. The others are of an older version, or may not. */
  enum Channels {
    ALL,
    SOME,
    NONE
  }

  /** Has no channels, and a log that is long enough. */
  static Shape withoutChannels(List<Integer> shards, int nodes, boolean hasBus, Limits limits) {
    return new Shape(shards, nodes, hasBus, 1_000, 1_000, limits, Channels.NONE);
  }

  static Shape random(Scheduler chance) {
    boolean hasBus = !chance.oneIn(8);
    int shards = chance.oneIn(4) ? 2 : 1;
    return new Shape(
        hasBus && chance.oneIn(4) ? List.of(shards, 1) : List.of(shards),
        chance.between(2, 3),
        hasBus,
        chance.oneIn(4) ? 2 : 1_000,
        chance.oneIn(4) ? 1 : 1_000,
        chance.oneIn(3) ? TINY : Limits.DEFAULT,
        chance.oneIn(2) ? Channels.ALL : chance.anyOf(List.of(Channels.values())));
  }
}
