package io.tieredcache;

import java.time.Instant;
import java.util.List;

/**
 * What is degraded on one node. A degraded node still answers, and recovers by itself.
 *
 * @param problems empty if all is well
 */
public record Health(List<Problem> problems) {

  /** Copies the problems. */
  public Health {
    problems = List.copyOf(problems);
  }

  /** Returns whether nothing is degraded. */
  public boolean isHealthy() {
    return problems.isEmpty();
  }

  /** Returns whether the given part is degraded. */
  public boolean isDegraded(Part part) {
    return problems.stream().anyMatch(problem -> problem.part() == part);
  }

  /**
   * One thing that is degraded.
   *
   * @param part what is degraded
   * @param detail what is wrong, for people
   * @param since when this node noticed
   */
  public record Problem(Part part, String detail, Instant since) {}

  /** What can be degraded. */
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
