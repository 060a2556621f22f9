package io.tieredcache.kafka;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides when a channel has waited long enough, and logs each outage's start and end. */
final class ChannelHealth {
  private static final Logger logger = LoggerFactory.getLogger(KafkaBus.class);

  /** What can fail by itself, for example for want of a permission. */
  enum Activity {
    REACH("reach"),
    READ("read"),
    WRITE("write to");

    private final String verb;

    Activity(String verb) {
      this.verb = verb;
    }
  }

  private final Map<Activity, Throwable> faults = new ConcurrentHashMap<>();
  private final String place;
  private final Duration timeout;
  private volatile long warmAt;

  ChannelHealth(String topic, ClientSettings settings) {
    place = "Kafka topic " + topic + " at " + settings.servers();
    timeout = settings.timeout();
    warmAt = System.nanoTime() + timeout.toNanos();
  }

  /** Grants a second timeout from now, for a cold JVM to load a client and connect it. */
  void allowForWarmUp() {
    warmAt = System.nanoTime() + timeout.toNanos();
  }

  boolean isOverdue(long sinceNanos) {
    long now = System.nanoTime();
    return Math.min(now - sinceNanos, now - warmAt) > timeout.toNanos();
  }

  void failed(Activity activity, Throwable fault) {
    if (faults.put(activity, fault) == null) {
      logger.warn("Cannot {} {}; trying again until it works", activity.verb, place, fault);
    }
  }

  void succeeded(Activity activity) {
    if (faults.remove(activity) != null) {
      logger.info("Can {} {} again", activity.verb, place);
    }
  }

  /** Returns the error for what is overdue, with the likeliest reason as its cause. */
  TimeoutException timedOut(Activity activity) {
    TimeoutException error =
        new TimeoutException(
            "Could not " + activity.verb + " " + place + " within " + timeout.toMillis() + " ms");
    error.initCause(faults.getOrDefault(Activity.REACH, faults.get(activity)));
    return error;
  }

  IllegalStateException refused(String reason) {
    return new IllegalStateException(place + ": " + reason);
  }
}
