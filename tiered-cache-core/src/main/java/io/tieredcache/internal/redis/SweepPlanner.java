package io.tieredcache.internal.redis;

import java.util.Map;
import java.util.NavigableMap;

/**
 * Decides when a shard is swept, how fast, and which backups go. It does no I/O.
 *
 * <p>A pass measures the backups by how long ago they expired. If they exceed the limit, the next
 * pass follows at once and removes the oldest. Two passes also tell how fast backups pile up, and
 * so how long the sweep may rest. If that is no time at all, passes run back to back, as fast as is
 * needed, and each removes what the one before found to be too much.
 */
final class SweepPlanner {
  /** Above every age class. Eight classes double an age. */
  static final int KEEP_ALL = 1_000;

  private static final long STEP_PAUSE_MILLIS = 10;

  // The least rest where memory is short, where the server does not tell, and otherwise.
  private static final long TIGHT_REST_MILLIS = 1_000;
  private static final long BLIND_REST_MILLIS = 10_000;
  private static final long CALM_REST_MILLIS = 60_000;

  /** A sweep rests this many times as long as it ran, unless backups pile up too fast for that. */
  private static final int REST_FACTOR = 5;

  /** A pass removes more than it must, to make room for what expires until the next. */
  private static final double TRIM_TO = 0.75;

  /** Backups may exceed the limit by this much without haste, so that a tiny limit causes none. */
  private static final long MIN_TOLERANCE_BYTES = 1 << 20;

  private static final int USED_PER_TOLERANCE = 50;

  /** On a server that evicts, others may fill all memory. Backups still get this part of it. */
  private static final int EVICTING_SHARE = 10;

  private static final long LEARNT_LIMIT_MILLIS = 3_600_000;

  /**
   * What a pass found.
   *
   * @param backupBytes by age class, with those that it removed
   * @param busyMillis its duration without the pauses
   * @param full whether Redis was refusing writes for lack of memory
   */
  record Findings(
      NavigableMap<Integer, Long> backupBytes,
      long startedAt,
      int steps,
      long busyMillis,
      boolean full) {}

  private final long budget;
  private final int shards;

  // How the next pass runs.
  private int doomedClass = KEEP_ALL;
  private long pauseMillis = STEP_PAUSE_MILLIS;

  // What the last pass left.
  private boolean hasRun;
  private long endedAt;
  private long halfwayAt;
  private long calmMillis;
  private long keptBytes;
  private long usedAtEnd;
  private long dueAt;

  /** Stands in for a memory limit that the server does not tell, once it has been full. */
  private long learntLimit = Long.MAX_VALUE;

  private long learntAt;

  SweepPlanner(long namespaceBudget, int shards) {
    this.budget = namespaceBudget / shards;
    this.shards = shards;
  }

  /** Returns the age class from which a pass that starts now removes backups. */
  int doomedClass() {
    return doomedClass;
  }

  /** Ages that were measured hold only for a pass that follows at once. */
  void interrupted() {
    doomedClass = KEEP_ALL;
  }

  /** Returns whether a pass should start. */
  boolean isDue(long now, ServerInfo memory, boolean cleared, boolean full) {
    if (now >= dueAt || hasSurged(memory, now)) {
      return true;
    }
    long leastRest = cleared ? 0 : leastRestMillis(memory, full);
    return now - endedAt >= Math.max(leastRest, REST_FACTOR * calmMillis);
  }

  /** A pass counts as a use of every record, so it stays rare where the server evicts by use. */
  private static long leastRestMillis(ServerInfo memory, boolean full) {
    if (full || (isHardLimited(memory) && memory.usedBytes() > memory.maxBytes() / 2)) {
      return TIGHT_REST_MILLIS;
    }
    return memory.usedBytes() == 0 ? BLIND_REST_MILLIS : CALM_REST_MILLIS;
  }

  private static boolean isHardLimited(ServerInfo memory) {
    return memory.maxBytes() > 0 && !memory.evicts();
  }

  /** Returns the pause before the next step of a pass, which has seen these backups so far. */
  long pauseMillis(Map<Integer, Long> backupBytes, ServerInfo memory, long now) {
    boolean isBehind =
        doomedClass == KEEP_ALL && sum(backupBytes) - tolerance(memory) > limit(memory, now);
    return isBehind || hasSurged(memory, now) ? 0 : pauseMillis;
  }

  /**
   * Returns whether the server's memory has grown so much since the last pass that the limit may be
   * near. Fresh records look the same, so it takes a quarter more each time.
   */
  private boolean hasSurged(ServerInfo memory, long now) {
    long enough = Math.max((limit(memory, now) - keptBytes) / 2, usedAtEnd / 4);
    if (isHardLimited(memory)) {
      enough = Math.min(enough, (memory.maxBytes() - usedAtEnd) / 4);
    }
    return hasRun && memory.usedBytes() - usedAtEnd > Math.max(enough, MIN_TOLERANCE_BYTES);
  }

  /** Takes the result of a pass, and tells whether the next must follow at once. */
  boolean passEnded(Findings found, ServerInfo memory, long now) {
    long added = hasRun ? Math.max(0, sum(found.backupBytes()) - keptBytes) : 0;
    long halfway = (found.startedAt() + now) / 2;
    double bytesPerMilli = added / (halfway - halfwayAt + 1.0);
    boolean trimmed = doomedClass != KEEP_ALL;
    hasRun = true;
    endedAt = now;
    halfwayAt = halfway;
    usedAtEnd = memory.usedBytes();
    keptBytes = sum(found.backupBytes().headMap(doomedClass, false));
    calmMillis = found.busyMillis() + found.steps() * STEP_PAUSE_MILLIS;
    if (found.full() && memory.maxBytes() == 0 && !trimmed) {
      learntLimit = keptBytes / 2;
      learntAt = now;
    }

    long limit = limit(memory, now);
    double room = (double) limit - keptBytes + tolerance(memory);
    double millisLeft = room <= 0 ? 0 : Math.min(Integer.MAX_VALUE, room / bytesPerMilli);
    // Before the room is used up, one pass has to measure and one to remove.
    dueAt = now + (long) millisLeft - 2 * calmMillis;
    // While a pass runs, it has freed half of what expires meanwhile. So it may take twice as long.
    double affordablePause = (2 * millisLeft - found.busyMillis()) / found.steps();
    pauseMillis = (long) Math.max(0, Math.min(STEP_PAUSE_MILLIS, affordablePause));
    boolean goesOn = dueAt <= now || (keptBytes > limit && !trimmed);
    doomedClass = goesOn ? classOver(found.backupBytes(), limit * TRIM_TO) : KEEP_ALL;
    return goesOn;
  }

  /**
   * Returns the budget, or less on a server with little memory: the backups of all shards together
   * take no more than they leave free.
   */
  private long limit(ServerInfo memory, long now) {
    if (memory.maxBytes() == 0) {
      return now - learntAt < LEARNT_LIMIT_MILLIS ? Math.min(budget, learntLimit) : budget;
    }
    long fair = (memory.maxBytes() - memory.usedBytes() + keptBytes) / (shards + 1);
    long least = memory.evicts() ? memory.maxBytes() / EVICTING_SHARE / shards : 0;
    return Math.min(budget, Math.max(fair, least));
  }

  private long tolerance(ServerInfo memory) {
    return Math.max(MIN_TOLERANCE_BYTES, memory.usedBytes() / USED_PER_TOLERANCE) / shards;
  }

  private static int classOver(NavigableMap<Integer, Long> backupBytes, double limit) {
    double room = limit;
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
