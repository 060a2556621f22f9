package io.tieredcache.internal.l2;

/** A change's place in a shard's numbering. */
public record Place(long term, long number) {
  /** Returns false also if the terms differ, since their numbers do not compare. */
  public boolean isAtOrAfter(Place other) {
    return term == other.term && number >= other.number;
  }
}
