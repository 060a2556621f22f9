package io.tieredcache.internal.runtime;

import io.tieredcache.Health;
import io.tieredcache.TieredCacheManager;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One thing that can be degraded. It logs when that begins and ends, and never in between. */
public final class Alarm {
  private static final Logger log = LoggerFactory.getLogger(TieredCacheManager.class);

  private final Health.Part part;
  private final String subject;
  private volatile Health.@Nullable Problem problem;

  public Alarm(Health.Part part, String subject) {
    this.part = part;
    this.subject = subject;
  }

  public synchronized void raise(String what) {
    if (problem == null) {
      log.warn("{} {}", subject, what);
    }
    raiseQuietly(what);
  }

  /** For a state that is expected, such as not being ready just after the start. */
  public synchronized void raiseQuietly(String what) {
    Health.Problem before = problem;
    problem =
        new Health.Problem(
            part, subject + " " + what, before == null ? Instant.now() : before.since());
  }

  public void clear() {
    if (problem != null) {
      problem = null;
      log.info("{} is in service", subject);
    }
  }

  public String subject() {
    return subject;
  }

  public boolean isRaised() {
    return problem != null;
  }

  public void report(List<Health.Problem> problems) {
    Health.Problem current = problem;
    if (current != null) {
      problems.add(current);
    }
  }
}
