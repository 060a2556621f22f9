package io.tieredcache.internal.sync.simulation;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The origin, with the history of its commits. */
final class Database {
  final List<Commit> commits = new ArrayList<>();

  private final int[] versions = new int[Keys.COUNT];

  /** Operations and changes carry no version, so the fakes look it up by their identity. */
  private final IdentityHashMap<Object, Commit> causes = new IdentityHashMap<>();

  int read(int key) {
    return versions[key];
  }

  Commit commit(int keys, @Nullable SimulatedNode writer) {
    Commit commit = new Commit(commits.size() + 1, keys, writer);
    commits.add(commit);
    for (int key = 0; key < Keys.COUNT; key++) {
      versions[key] = Keys.contains(keys, key) ? commit.version : versions[key];
    }
    return commit;
  }

  /** Returns whether a change of the keys would race with a put, or a put of them with a change. */
  boolean wouldRace(int keys, boolean isPut) {
    for (Commit commit : commits) {
      if ((commit.keys & keys) != 0 && commit.endedAt == Commit.NEVER && (isPut || commit.isPut)) {
        return true;
      }
    }
    return false;
  }

  <T> T traced(T opOrChange, @Nullable Commit cause) {
    if (cause != null) {
      causes.put(opOrChange, cause);
    }
    return opOrChange;
  }

  @Nullable Commit causeOf(Object opOrChange) {
    return causes.get(opOrChange);
  }
}
