package io.tieredcache.internal.sync;

/** The parts that follow one shard. Each uses only those before it. */
record FollowedShard(
    int index, Circuit circuit, Follower follower, Poller poller, Admission admission) {}
