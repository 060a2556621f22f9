package io.tieredcache.internal.engine;

import io.tieredcache.TieredCache;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts the results that reached their callers but not the cache, and warns once per class. */
final class UncachedResults {
  private static final Logger log = LoggerFactory.getLogger(TieredCache.class);

  private final String subject;
  private final LongAdder count;
  private final Set<String> loggedClasses = ConcurrentHashMap.newKeySet();

  UncachedResults(String subject, LongAdder count) {
    this.subject = subject;
    this.count = count;
  }

  void report(Object result, Throwable why) {
    count.increment();
    String type = result.getClass().getTypeName();
    if (loggedClasses.add(type)) {
      // Only the refusal's own message is known to quote no value; its causes may.
      log.warn(
          "A result of class {} is returned without being cached in {}; this is logged once for"
              + " each class. {}",
          type,
          subject,
          why instanceof IllegalArgumentException ? why.getMessage() : why.getClass().getName());
    }
  }
}
