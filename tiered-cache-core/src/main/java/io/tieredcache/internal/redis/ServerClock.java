package io.tieredcache.internal.redis;

import io.tieredcache.internal.runtime.Clock;

/** What replies have shown of a server's clock and of its distance. */
final class ServerClock {
  private static final long NANOS_PER_MILLI = 1_000_000;
  private static final long PRECISE_NANOS = 50 * NANOS_PER_MILLI;
  private static final int SAMPLES_PER_WINDOW = 256;

  private final Clock clock;

  // Added to this node's clock, these give times between which the server's lies.
  private volatile long lowOffset = Long.MIN_VALUE / 2;
  private volatile long highOffset = Long.MAX_VALUE / 2;

  private volatile long quickest = Long.MAX_VALUE;
  private long quickestOfWindow = Long.MAX_VALUE;
  private int samples;

  ServerClock(Clock clock) {
    this.clock = clock;
  }

  /** Takes the server's time from a reply that has just arrived. */
  synchronized void sample(long sentAtNanos, long serverMillis) {
    long now = clock.nanos();
    long low = serverMillis * NANOS_PER_MILLI - now;
    long high = (serverMillis + 1) * NANOS_PER_MILLI - sentAtNanos;
    // A sample outside the bounds means that a clock has drifted or was set, or another server.
    boolean agrees = low <= highOffset && high >= lowOffset;
    lowOffset = agrees ? Math.max(low, lowOffset) : low;
    highOffset = agrees ? Math.min(high, highOffset) : high;
    long ofWindow = Math.min(quickestOfWindow, now - sentAtNanos);
    boolean windowEnds = ++samples % SAMPLES_PER_WINDOW == 0;
    quickest = windowEnds ? ofWindow : Math.min(quickest, ofWindow);
    quickestOfWindow = windowEnds ? Long.MAX_VALUE : ofWindow;
  }

  /** Returns a time that the server's clock has reached. */
  long earliestMillis() {
    return (clock.nanos() + lowOffset) / NANOS_PER_MILLI;
  }

  /** Returns a time that the server's clock has not passed. */
  long latestMillis() {
    return (clock.nanos() + highOffset) / NANOS_PER_MILLI;
  }

  /** Returns whether the two times are so close that a read need not ask the server for its own. */
  boolean isPrecise() {
    return highOffset - lowOffset <= PRECISE_NANOS;
  }

  /** Returns the quickest recent round trip. Unlike the mean, it does not grow with the load. */
  long quickestNanos() {
    return quickest;
  }

  /** Forgets the distance, since the next server may be further away. */
  synchronized void forgetDistance() {
    quickest = Long.MAX_VALUE;
    quickestOfWindow = Long.MAX_VALUE;
  }
}
