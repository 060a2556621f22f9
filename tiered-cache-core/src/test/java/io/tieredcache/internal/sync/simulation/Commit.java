package io.tieredcache.internal.sync.simulation;

import org.jspecify.annotations.Nullable;

/** One write to the database, and what became of the change that followed it. */
final class Commit {
  static final long NEVER = Long.MAX_VALUE;

  /** The value that it gave its keys. Versions grow, so a lower one has been replaced. */
  final int version;

  final int keys;

  /** Null for an outside producer. */
  final @Nullable SimulatedNode writer;

  /** A put must not overlap another change of its key, since either may then win. */
  boolean isPut;

  /** Whether each site learns of it from its {@link RowStream}. */
  boolean isStreamed;

  /** An atomic call that threw promises nothing to its own site. */
  boolean hasUnknownOutcome;

  long endedAt = NEVER;
  long returnedAt = NEVER;

  /** Whether the bus may have lost it with its topic, which is a documented limit. */
  boolean wasDeleted;

  Commit(int version, int keys, @Nullable SimulatedNode writer) {
    this.version = version;
    this.keys = keys;
    this.writer = writer;
  }

  /** Says that a server has known since some time that the commit changed these of its keys. */
  record Notice(Commit commit, int keys, long at) {
    boolean replaces(int key, int version) {
      return commit.version > version && Keys.contains(keys, key);
    }
  }

  @Override
  public String toString() {
    return "version " + version + " by " + (writer == null ? "an outside producer" : writer);
  }
}
