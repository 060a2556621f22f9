package io.tieredcache;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.List;

/**
 * An immutable snapshot of what is degraded on one node. A degraded node still answers and recovers
 * by itself, so this is a reason to alert, not to restart.
 */
public final class Health extends ValueObject {
  private final List<Problem> problems;

  /** Creates a snapshot with a copy of the problems. */
  public Health(List<Problem> problems) {
    this.problems = List.copyOf(problems);
  }

  /** Returns the problems, as an immutable list that is empty if all is well. */
  public List<Problem> problems() {
    return problems;
  }

  /** Returns whether nothing is degraded. */
  public boolean isHealthy() {
    return problems.isEmpty();
  }

  /** Returns whether the given part is degraded. */
  public boolean isDegraded(Part part) {
    return problems.stream().anyMatch(problem -> problem.part() == part);
  }

  @Override
  List<?> fields() {
    return problems;
  }

  /** One thing that is degraded. */
  public static final class Problem extends ValueObject {
    private final Part part;
    private final String detail;
    private final Instant since;

    /** Creates a problem. */
    public Problem(Part part, String detail, Instant since) {
      this.part = requireNonNull(part, "part");
      this.detail = requireNonNull(detail, "detail");
      this.since = requireNonNull(since, "since");
    }

    /** Returns what is degraded. */
    public Part part() {
      return part;
    }

    /** Returns what is wrong, for people to read. The wording may change between versions. */
    public String detail() {
      return detail;
    }

    /** Returns when this node noticed the problem. */
    public Instant since() {
      return since;
    }

    @Override
    List<?> fields() {
      return List.of(part, detail, since);
    }
  }

  /** What can be degraded. Later versions may add parts. */
  public enum Part {
    /** Redis does not answer, or its records are held back until lost changes are replayed. */
    REDIS,
    /** Redis is out of memory, so nothing new is shared; or the sweep that frees it fails. */
    REDIS_MEMORY,
    /** The bus does not answer. */
    BUS,
    /** A cache's circuit breaker is open, or reloading one of its backups keeps failing. */
    ORIGIN,
    /** A cache's Bloom filter is not ready, so all keys pass. */
    BLOOM_FILTER,
    /** The site is more than 10 seconds behind the database's row changes, or cannot read them. */
    ROW_CHANGES
  }
}
