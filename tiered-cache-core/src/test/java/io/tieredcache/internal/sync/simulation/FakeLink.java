package io.tieredcache.internal.sync.simulation;

/** The network between one node and one server. */
final class FakeLink {
  private final Scheduler scheduler;
  private long cutUntil;
  private long slowUntil;

  FakeLink(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  void cut(long millis) {
    cutUntil = Math.max(cutUntil, scheduler.now() + millis);
  }

  void slowDown(long millis) {
    slowUntil = Math.max(slowUntil, scheduler.now() + millis);
  }

  void restore() {
    cutUntil = Math.min(cutUntil, scheduler.now());
    slowUntil = Math.min(slowUntil, scheduler.now());
  }

  /** Returns how much longer the link is cut, or 0 if it is not. */
  long cutFor() {
    return Math.max(0, cutUntil - scheduler.now());
  }

  boolean isSoundSince(long time) {
    return cutUntil <= time && slowUntil <= time;
  }

  /** Draws the time that one message takes. */
  int delay() {
    return scheduler.between(1, scheduler.now() < slowUntil ? 700 : 8);
  }
}
