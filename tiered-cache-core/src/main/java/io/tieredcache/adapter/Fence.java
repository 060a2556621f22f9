package io.tieredcache.adapter;

/**
 * A moment in the sequence of changes that one manager has applied. An adapter takes a fence before
 * it reads the origin. What it has read is then stored only if its key has not changed since.
 *
 * @param position how many changes the manager had applied; only the engine interprets it
 */
public record Fence(long position) implements Comparable<Fence> {
  /** For data of unknown age. It precedes every change, so nothing is ever stored under it. */
  public static final Fence NONE = new Fence(-1);

  /** Returns whether this is {@link #NONE}. */
  public boolean isNone() {
    return position < 0;
  }

  /** Returns whether a change came between the other fence and this one. */
  public boolean isAfter(Fence other) {
    return position > other.position;
  }

  @Override
  public int compareTo(Fence other) {
    return Long.compare(position, other.position);
  }
}
