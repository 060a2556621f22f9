package io.tieredcache.internal.redis;

/** The quickest of the last one or two windows of round trips. Races only blur it. */
final class RoundTrips {
  private static final int WINDOW = 256;

  private volatile long quickest = Long.MAX_VALUE;
  private volatile long quickestOfWindow = Long.MAX_VALUE;
  private int count;

  void add(long nanos) {
    long ofWindow = Math.min(quickestOfWindow, nanos);
    boolean windowEnds = ++count % WINDOW == 0;
    quickest = windowEnds ? ofWindow : Math.min(quickest, nanos);
    quickestOfWindow = windowEnds ? Long.MAX_VALUE : ofWindow;
  }

  long quickest() {
    return quickest;
  }

  void forget() {
    quickest = Long.MAX_VALUE;
    quickestOfWindow = Long.MAX_VALUE;
  }
}
