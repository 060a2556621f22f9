package io.tieredcache;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An immutable snapshot of what is degraded on one node. A degraded node still answers and recovers
 * by itself, so this is a reason to alert, not to restart.
 */
public final class Health {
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
  public boolean equals(@Nullable Object other) {
    return other instanceof Health that && problems.equals(that.problems);
  }

  @Override
  public int hashCode() {
    return problems.hashCode();
  }

  @Override
  public String toString() {
    return "Health[problems=%s]".formatted(problems);
  }

  /** One thing that is degraded. */
  public static final class Problem {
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
    public boolean equals(@Nullable Object other) {
      return other instanceof Problem that
          && part == that.part
          && detail.equals(that.detail)
          && since.equals(that.since);
    }

    @Override
    public int hashCode() {
      return Objects.hash(part, detail, since);
    }

    @Override
    public String toString() {
      return "Problem[part=%s, detail=%s, since=%s]".formatted(part, detail, since);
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
    BLOOM_FILTER
  }
}
