package io.tieredcache.internal.l2;

/** A change's place in a shard's numbering. */
public record Place(long term, long number) {}
