package io.tieredcache.internal.redis;

import io.tieredcache.internal.runtime.Clock;

/**
 * What replies have shown of a server's clock and of its distance. It is unsynchronized, because a
 * lost update only leaves a slightly older sample in use.
 */
final class ServerClock {
  private static final long NANOS_PER_MILLI = 1_000_000;
  private static final int SAMPLES_PER_WINDOW = 256;

  private final Clock clock;
  private volatile long offsetNanos;
  private volatile long quickest = Long.MAX_VALUE;
  private volatile long quickestOfWindow = Long.MAX_VALUE;
  private int samples;

  ServerClock(Clock clock) {
    this.clock = clock;
  }

  /** Takes the server's time from a reply that has just arrived. */
  void sample(long sentAtNanos, long serverMillis) {
    long now = clock.nanos();
    offsetNanos = serverMillis * NANOS_PER_MILLI - now;
    long ofWindow = Math.min(quickestOfWindow, now - sentAtNanos);
    boolean windowEnds = ++samples % SAMPLES_PER_WINDOW == 0;
    quickest = windowEnds ? ofWindow : Math.min(quickest, ofWindow);
    quickestOfWindow = windowEnds ? Long.MAX_VALUE : ofWindow;
  }

  /** Returns a time that the server's clock has passed, by about half a round trip. */
  long earliestMillis() {
    return (clock.nanos() + offsetNanos) / NANOS_PER_MILLI;
  }

  /** Returns the quickest recent round trip. Unlike the mean, it does not grow with the load. */
  long quickestNanos() {
    return quickest;
  }

  /** Forgets the distance, since the next server may be further away. */
  void forgetDistance() {
    quickest = Long.MAX_VALUE;
    quickestOfWindow = Long.MAX_VALUE;
  }
}
