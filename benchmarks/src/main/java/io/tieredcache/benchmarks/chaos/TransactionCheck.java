package io.tieredcache.benchmarks.chaos;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.util.List;
import java.util.stream.Stream;

/**
 * What transactions promise beyond P1 to P5. Those count from the return of the cache's call, and
 * these from the database's commit, which the writer may not have survived.
 */
final class TransactionCheck {
  /** A node notes that its requests failed only a little later. */
  private static final long NOTICING = Entry.SECOND;

  private final List<Entry> history;
  private final Timeline timeline;
  private final Findings findings;

  /** By key, the commits whose locks no fault can have refused or lost. */
  private final ListMultimap<Integer, Entry> commits = ArrayListMultimap.create();

  /** By key, the versions whose writers never came back from the cache. */
  private final ListMultimap<Integer, Integer> unfinished = ArrayListMultimap.create();

  TransactionCheck(List<Entry> history, Timeline timeline, Findings findings) {
    this.history = history;
    this.timeline = timeline;
    this.findings = findings;
    for (Entry entry : history) {
      if (entry.kind() == Kind.COMMIT && wasLocked(entry)) {
        commits.put(entry.key(), entry);
      } else if (entry.kind().isChange() && entry.outcome() == Outcome.PENDING) {
        unfinished.put(entry.key(), entry.version());
      }
    }
  }

  private boolean wasLocked(Entry commit) {
    int node = commit.node();
    return !timeline.outOfReach(node).touches(commit.start() - NOTICING, commit.end())
        && Stream.of(Kind.DEGRADED, Kind.REDIS_LOST_DATA, Kind.TAIL_AT_RISK)
            .noneMatch(kind -> timeline.of(kind, node).touches(commit.start(), commit.end()));
  }

  void checkReadBack(Entry read) {
    findings.checked.add(Promise.P1);
    if (read.outcome() != Outcome.OK) {
      findings.violation(Promise.P1, "a transaction did not see its own change", read);
    }
  }

  void checkRead(Entry read) {
    if (read.detail() != Entry.NONE && history.get(read.detail()).kind() == Kind.TRANSACTION) {
      checkShared(history.get(read.detail()), read);
    }
    Entry latest = null;
    for (Entry commit : commits.get(read.key())) {
      if (commit.end() < read.start()
          && commit.version() >= read.version()
          && (latest == null || commit.version() > latest.version())
          && mustSee(commit, read)) {
        latest = commit;
      }
    }
    if (latest != null) {
      checkFresh(latest, read);
    }
  }

  private void checkShared(Entry transaction, Entry read) {
    findings.checked.add(Promise.PRIVATE);
    if (transaction.outcome() != Outcome.OK || read.end() < transaction.end()) {
      findings.violation(
          Promise.PRIVATE, "a read gave a value of an uncommitted transaction", transaction, read);
    }
  }

  private boolean mustSee(Entry commit, Entry read) {
    int reader = read.node();
    return !timeline.wereApart(commit.node(), reader, commit.start(), read.end())
        && (reader == commit.node()
            || timeline.firstEndAfter(Kind.SYNC, reader, commit.end()) < read.start()
            || timeline.boundPassed(commit.end(), reader) < read.start());
  }

  private void checkFresh(Entry commit, Entry read) {
    findings.checked.add(Promise.COMMIT);
    if (unfinished.containsEntry(commit.key(), commit.version())
        && timeline.deathOf(commit.node()) < read.start()) {
      findings.readsAfterKilledWriter++;
    }
    if (read.version() < commit.version()) {
      findings.violation(Promise.COMMIT, "a read gave what a commit had replaced", commit, read);
    }
  }
}
