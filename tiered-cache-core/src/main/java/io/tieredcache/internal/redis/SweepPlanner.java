package io.tieredcache.internal.redis;

import java.util.Map;
import java.util.NavigableMap;

/**
 * Decides when a shard is swept, how fast, and which backups go. It does no I/O.
 *
 * <p>A pass measures the backups by how long ago they expired. If they exceed the limit, the next
 * pass follows at once and removes the oldest. Two passes also tell how fast backups pile up, and
 * so how long the sweep may rest. If that is no time at all, passes run back to back and without
 * pauses, each removing what the one before found to be too much.
 */
final class SweepPlanner {
  /** Above every age class. Eight classes double an age. */
  static final int KEEP_ALL = 1_000;

  static final long STEP_PAUSE_MILLIS = 10;

  private static final long MIN_REST_MILLIS = 1_000;
  private static final long CALM_REST_MILLIS = 60_000;

  /** A sweep rests this many times as long as it ran, unless backups pile up too fast for that. */
  private static final int REST_FACTOR = 5;

  /** Removing a little more than needed spares the next pass from removing again. */
  private static final double TRIM_TO = 0.8;

  /** Backups may exceed the limit by this much without haste, so that a tiny limit causes none. */
  private static final long MIN_TOLERANCE_BYTES = 1 << 20;

  private static final int TOLERANCE_PER_USED = 50;

  /**
   * On a server that evicts, others may fill all memory. Backups then still get this part of it.
   */
  private static final int EVICTING_SHARE = 10;

  private static final long FULL_MEMORY_MILLIS = 3_600_000;

  /**
   * How to run a pass.
   *
   * @param doomedClass the age class from which backups are removed
   * @param hurried whether its steps follow each other without a pause
   */
  record Plan(int doomedClass, boolean hurried) {}

  /**
   * What a pass found.
   *
   * @param backupBytes by age class, with those that it removed
   * @param full whether Redis was refusing writes for lack of memory
   */
  record Findings(NavigableMap<Integer, Long> backupBytes, int steps, long millis, boolean full) {}

  private final long budget;
  private final int shards;

  private Plan next = new Plan(KEEP_ALL, false);
  private boolean hasRun;
  private long endedAt;
  private long costMillis;
  private long keptBytes;
  private long usedAtEnd;
  private long limitReachedAt;

  /** Stands in for a memory limit that the server does not tell, once it has been full. */
  private long learntLimit = Long.MAX_VALUE;

  private long learntAt;

  SweepPlanner(long namespaceBudget, int shards) {
    this.budget = namespaceBudget / shards;
    this.shards = shards;
  }

  Plan next() {
    return next;
  }

  /** The ages of a plan hold only for a pass that follows at once. */
  void interrupted() {
    next = new Plan(KEEP_ALL, next.hurried());
  }

  /** Returns whether the next pass should start. */
  boolean isDue(long now, ServerInfo memory, boolean cleared, boolean full) {
    long rested = now - endedAt;
    if (!hasRun || now >= limitReachedAt || fillsFast(memory)) {
      return true;
    }
    // A pass counts as a use of every record, so it is rare where the server evicts by use.
    boolean mayExceed =
        !memory.evicts() && (memory.usedBytes() == 0 || memory.usedBytes() > limit(memory, now));
    long leastRest = cleared ? 0 : full || mayExceed ? MIN_REST_MILLIS : CALM_REST_MILLIS;
    return rested >= Math.max(leastRest, REST_FACTOR * costMillis);
  }

  /** Returns whether a quarter of the memory that the last pass left free is gone. */
  private boolean fillsFast(ServerInfo memory) {
    long free = memory.maxBytes() - usedAtEnd;
    return memory.maxBytes() > 0
        && !memory.evicts()
        && memory.usedBytes() - usedAtEnd > Math.max(free / 4, MIN_TOLERANCE_BYTES);
  }

  /** Takes the result of a pass that ran as planned, and tells whether the next must follow now. */
  boolean passEnded(Findings found, ServerInfo memory, long now) {
    long seen = sum(found.backupBytes());
    double bytesPerMilli = hasRun ? Math.max(0, seen - keptBytes) / (now - endedAt + 1.0) : 0;
    boolean trimmed = next.doomedClass() != KEEP_ALL;
    keptBytes = sum(found.backupBytes().headMap(next.doomedClass(), false));
    if (found.full() && memory.maxBytes() == 0 && !trimmed) {
      learntLimit = keptBytes / 2;
      learntAt = now;
    }
    long limit = limit(memory, now);
    long tolerance =
        Math.max(MIN_TOLERANCE_BYTES, memory.usedBytes() / TOLERANCE_PER_USED / shards);
    costMillis = found.millis() + (next.hurried() ? found.steps() * STEP_PAUSE_MILLIS : 0);
    // Before the limit is passed, one pass has to measure and one to remove.
    double room = (double) Math.max(0, limit - keptBytes) + tolerance;
    long spareMillis = (long) Math.min(Integer.MAX_VALUE, room / bytesPerMilli - 2.0 * costMillis);
    boolean hurried = spareMillis <= 0 || keptBytes - tolerance > limit;
    boolean goesOn = hurried || (keptBytes > limit && !trimmed);
    next = new Plan(goesOn ? classOver(found.backupBytes(), limit) : KEEP_ALL, hurried);
    hasRun = true;
    endedAt = now;
    usedAtEnd = memory.usedBytes();
    limitReachedAt = now + Math.max(0, spareMillis);
    return goesOn;
  }

  /**
   * Returns the budget, or less on a server with little memory: the backups of all shards together
   * take no more than they leave free.
   */
  private long limit(ServerInfo memory, long now) {
    if (memory.maxBytes() == 0) {
      return now - learntAt < FULL_MEMORY_MILLIS ? Math.min(budget, learntLimit) : budget;
    }
    long fair = (memory.maxBytes() - memory.usedBytes() + keptBytes) / (shards + 1);
    long least = memory.evicts() ? memory.maxBytes() / EVICTING_SHARE / shards : 0;
    return Math.min(budget, Math.max(fair, least));
  }

  private static int classOver(NavigableMap<Integer, Long> backupBytes, long limit) {
    double room = limit * TRIM_TO;
    for (Map.Entry<Integer, Long> ageClass : backupBytes.entrySet()) {
      room -= ageClass.getValue();
      if (room < 0) {
        return ageClass.getKey();
      }
    }
    return KEEP_ALL;
  }

  private static long sum(Map<Integer, Long> bytes) {
    return bytes.values().stream().mapToLong(Long::longValue).sum();
  }
}
