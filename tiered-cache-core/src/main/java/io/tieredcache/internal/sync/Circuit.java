package io.tieredcache.internal.sync;

import io.tieredcache.Health;
import io.tieredcache.StoreException;
import io.tieredcache.internal.runtime.Alarm;
import io.tieredcache.internal.runtime.Text;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One shard's circuit breaker. A failed request opens it, and only a whole round closes it, so
 * nothing is read before the node knows what happened meanwhile.
 */
final class Circuit {
  private static final String HELD_BACK =
      "is held back until changes that it may lack are replayed";

  private final Alarm alarm;
  private volatile @Nullable StoreException outage;
  private volatile boolean muted;

  Circuit(String subject) {
    alarm = new Alarm(Health.Part.REDIS, subject);
    outage = new StoreException(subject + " has not been reached yet", null);
  }

  String subject() {
    return alarm.subject();
  }

  /** Returns why the shard counts as down, or null if it does not. */
  @Nullable StoreException outage() {
    return outage;
  }

  boolean isOpen() {
    return outage != null;
  }

  /** Returns whether the shard is reported as down or held back. At first it is neither. */
  boolean isDegraded() {
    return alarm.isRaised();
  }

  void open(Throwable failure) {
    outage = unavailable(failure);
    if (!muted) {
      alarm.raise("is unavailable: " + Text.reasonOf(failure));
    }
  }

  void close(boolean isHeldBack) {
    outage = null;
    if (isHeldBack) {
      alarm.raiseQuietly(HELD_BACK);
    } else {
      alarm.clear();
    }
  }

  /** Keeps a node that is closing from logging the failures which that causes. */
  void mute() {
    muted = true;
  }

  StoreException unavailable(Throwable failure) {
    return new StoreException(subject() + " is unavailable: " + Text.reasonOf(failure), failure);
  }

  StoreException heldBack() {
    return new StoreException(subject() + " " + HELD_BACK, null);
  }

  void report(List<Health.Problem> problems) {
    alarm.report(problems);
  }
}
