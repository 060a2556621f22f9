package io.tieredcache.internal.sync;

import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Tokens;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Decides whether the bus may travel in batches. It may while Redis tells every node of the same
 * changes first, because a request costs the broker and each client far more than an event in it.
 *
 * <p>Only a reader can tell that it depends on the bus: it is at another site, or gets no messages
 * from Redis. So it publishes a request to hurry, and all writers then send at once for a while.
 */
final class BusPace {
  /** To a node that does not know it, this is a signal that concerns none of its Bloom filters. */
  private static final List<Change> HURRY =
      List.of(new Change(Change.Kind.INVALIDATE, L2.INTERNAL_CACHE, "hurry"));

  /** A request is repeated long before it ends, for the writers that have started since. */
  private static final long REPEAT_MILLIS = 5_000;

  private static final long URGENT_WRITES_MILLIS = 20_000;
  private static final long URGENT_READS_MILLIS = 60_000;
  private static final long MOMENT_MILLIS = 1_000;

  private final Clock clock;
  private final AtomicBoolean dependsOnWriters = new AtomicBoolean();

  private final AtomicLong urgentReadsUntil = new AtomicLong();
  private volatile long urgentWritesUntil;
  private volatile long nextRequestAt;

  BusPace(Clock clock) {
    this.clock = clock;
  }

  static boolean isRequest(Event event) {
    return event.term() == 0 && event.changes().equals(HURRY);
  }

  boolean areReadsUrgent() {
    return clock.now() < urgentReadsUntil.get();
  }

  boolean areWritesUrgent() {
    return clock.now() < urgentWritesUntil;
  }

  /** Takes an event that this site's Redis lacks. Writers delay only those that have a term. */
  void onEventMissingFromRedis(Event event) {
    if (isRequest(event)) {
      urgentWritesUntil = clock.now() + URGENT_WRITES_MILLIS;
      nextRequestAt = clock.now() + REPEAT_MILLIS;
    } else if (event.term() != 0) {
      dependOnWriters();
    } else {
      readUrgently(URGENT_READS_MILLIS);
    }
  }

  /** Notes that only the bus brought a change that its writer may have delayed. */
  void dependOnWriters() {
    readUrgently(URGENT_READS_MILLIS);
    dependsOnWriters.set(true);
  }

  /** Is called when the bus brings a change first, which may be a bulk change or a mere race. */
  void readUrgentlyForAMoment() {
    readUrgently(MOMENT_MILLIS);
  }

  private void readUrgently(long millis) {
    urgentReadsUntil.accumulateAndGet(clock.now() + millis, Math::max);
  }

  /**
   * Forgets what a replay brought, since old events say nothing about today's writers. The recovery
   * that asked for it may still be waiting for a delayed event.
   */
  void onReplayEnded() {
    readUrgentlyForAMoment();
    dependsOnWriters.set(false);
  }

  /**
   * Publishes a request if this node has depended on the bus since the last call, and one is due.
   */
  void requestIfDue(Publisher publisher) {
    long now = clock.now();
    if (dependsOnWriters.getAndSet(false) && now >= nextRequestAt) {
      nextRequestAt = now + REPEAT_MILLIS;
      publisher.publish(new Event(0, 0, Tokens.next(), 0, HURRY));
    }
  }
}
