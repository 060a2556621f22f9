package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.SECOND;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.util.List;

/**
 * P7 and P8. Both need to know that a copy exists. For a steady key that is so from its first L1
 * hit on a node, until that node learns that it may have missed changes.
 */
final class AvailabilityCheck {
  /** After the origin is repaired, its slow loads go on and the circuit breaker stays open. */
  private static final long ORIGIN_AFTERMATH = 5 * SECOND;

  /** More than a read may spend on Redis before it gives up. */
  private static final long WAITING = SECOND + SECOND / 4;

  /** Longer than any fault lasts, so a call that waits for Redis alone has hung by then. */
  private static final long HANGING = 12 * SECOND;

  private final List<Entry> history;
  private final Timeline timeline;
  private final Findings findings;

  /** By node and steady key, the latest L1 hit. */
  private final Table<Integer, Integer, Entry> hits = HashBasedTable.create();

  AvailabilityCheck(List<Entry> history, Timeline timeline, Findings findings) {
    this.history = history;
    this.timeline = timeline;
    this.findings = findings;
  }

  void check(Entry entry) {
    if (entry.outcome() == Outcome.BROKEN) {
      String problem =
          entry.kind() == Kind.RECOVERY
              ? "a node stayed degraded, or a call hung, after the last fault"
              : "a call threw an undocumented exception, or gave a damaged value or another key's";
      findings.violation(Promise.P8, problem, entry);
    } else if (hung(entry)) {
      findings.violation(Promise.P8, "a call that loads nothing took over 12 s", entry);
    } else if (entry.kind() == Kind.LOAD
        && entry.detail() > Loaders.MAX_CONCURRENT
        && !KeyRange.SPRING.contains(entry.key())) {
      findings.violation(Promise.P8, "a node ran " + entry.detail() + " queries at once", entry);
    } else if (entry.kind().isRead() && entry.answered() && entry.version() < 0) {
      findings.violation(Promise.P8, "a read found nothing, though the row always existed", entry);
    } else if (entry.kind().isRead()) {
      checkRead(entry);
    }
  }

  private boolean hung(Entry call) {
    return (call.kind() == Kind.PEEK || call.kind() == Kind.SYNC)
        && timeline.of(Kind.STALLED, call.node()).afterGap(call.start(), HANGING) < call.end();
  }

  private void checkRead(Entry read) {
    boolean originFaulty = held(Kind.ORIGIN_FAULTY, read, ORIGIN_AFTERMATH);
    if (originFaulty
        || (timeline.hasKafka() && held(Kind.KAFKA_SURELY_CUT, read, 0))
        || timeline.outOfReach(read.node()).touches(read.start(), read.end())) {
      findings.checked.add(Promise.P8);
    }
    Entry hit = KeyRange.STEADY.contains(read.key()) ? hits.get(read.node(), read.key()) : null;
    if (hit != null && stillHolds(hit, read)) {
      checkReadOfCopy(hit, read);
    } else if (read.outcome() == Outcome.FAILED
        && !originFaulty
        && !held(Kind.CLOCK_JUMPED, read, ORIGIN_AFTERMATH)) {
      findings.violation(Promise.P8, "a read failed while the origin was well", read);
    }
    if (KeyRange.STEADY.contains(read.key())
        && read.outcome() == Outcome.L1
        && read.detail() != Entry.NONE) {
      hits.put(read.node(), read.key(), read);
    }
  }

  private boolean held(Kind condition, Entry read, long before) {
    return timeline.of(condition, read.node()).touches(read.start() - before, read.end());
  }

  /** A node's first contact with Redis empties its L1 too. */
  private boolean stillHolds(Entry hit, Entry read) {
    return hit.end() < read.start()
        && timeline.firstEndAfter(Kind.SYNC, hit.node(), 0) < hit.start()
        && !timeline.of(Kind.L1_FLUSHED, hit.node()).touches(hit.start(), read.end() + SECOND);
  }

  private void checkReadOfCopy(Entry hit, Entry read) {
    if (read.outcome() != Outcome.L1 && read.outcome() != Outcome.OK) {
      findings.checked.add(Promise.P7);
    }
    if (!read.answered()) {
      findings.violation(Promise.P8, "a read found nothing, though its node had a copy", hit, read);
    } else if (read.outcome() == Outcome.ORIGIN || waitedForAnotherLoad(read)) {
      findings.violation(Promise.P7, "a read waited for a load, despite a backup", hit, read);
    }
  }

  private boolean waitedForAnotherLoad(Entry read) {
    return read.detail() != Entry.NONE
        && history.get(read.detail()).end() > read.start() + WAITING
        && !timeline.outOfReach(read.node()).touches(read.start(), read.end());
  }
}
