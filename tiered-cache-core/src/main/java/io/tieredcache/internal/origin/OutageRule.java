package io.tieredcache.internal.origin;

import com.google.common.collect.Sets;
import io.tieredcache.LoadException;
import io.tieredcache.TieredCache;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells a loader's outages, which the backup answers, from exceptions that are its answer. */
public final class OutageRule {
  private static final Logger log = LoggerFactory.getLogger(TieredCache.class);

  private final String subject;
  private final Predicate<? super Throwable> rule;
  private final Set<String> loggedTypes = ConcurrentHashMap.newKeySet();

  public OutageRule(String subject, Predicate<? super Throwable> rule) {
    this.subject = subject;
    this.rule = rule;
  }

  /** Returns whether the rule takes the exception, or any of its causes, for an outage. */
  public boolean test(Throwable thrown) {
    try {
      if (anyInChain(thrown, rule)) {
        return true;
      }
    } catch (RuntimeException | Error e) {
      if (loggedTypes.add(rule.getClass().getName())) {
        log.warn("The outageWhen rule of {} threw, which counts as no outage", subject, e);
      }
    }
    logOnce(thrown);
    return false;
  }

  /** Returns whether the loader failed because a cache's guard refused one of its reads. */
  public static boolean isRefusedRead(Throwable thrown) {
    return anyInChain(
        thrown,
        cause ->
            cause instanceof LoadException refusal
                && refusal.reason() == LoadException.Reason.CIRCUIT_OPEN);
  }

  private static boolean anyInChain(Throwable thrown, Predicate<? super Throwable> test) {
    Set<Throwable> seen = Sets.newIdentityHashSet(); // Causes can form a loop.
    for (Throwable next = thrown; next != null && seen.add(next); next = next.getCause()) {
      if (test.test(next)) {
        return true;
      }
    }
    return false;
  }

  /** The message stays out of the log, since it may quote a value. */
  private void logOnce(Throwable thrown) {
    String type = thrown.getClass().getName();
    if (loggedTypes.add(type)) {
      log.warn(
          "A load for {} threw {}. That is no outage, so it reaches the caller and ends the key's"
              + " backup. If it means that the origin is unavailable, add it to the cache's"
              + " outageWhen (outage-when) setting. This is logged once for each type.",
          subject,
          type);
    }
  }
}
