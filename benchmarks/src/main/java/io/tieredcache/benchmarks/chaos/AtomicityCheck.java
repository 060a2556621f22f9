package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.SECOND;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Atomic calls. No two of them replace the same value, and none overlooks the value that is there.
 */
final class AtomicityCheck {
  /** How long after a fault, or a call of unknown outcome, its invalidations may still arrive. */
  private static final long AFTERMATH = 15 * SECOND;

  private static final List<Kind> MAY_REMOVE_A_VALUE =
      List.of(Kind.REDIS_LOST_DATA, Kind.TAIL_AT_RISK, Kind.OTHER_PRIMARY, Kind.L1_FLUSHED);

  private final List<Entry> history;
  private final Timeline timeline;
  private final Findings findings;

  /** By the id of an update, the last update that replaced its value. */
  private final Map<Integer, Entry> successors = new HashMap<>();

  private final Map<Integer, Entry> latestByKey = new HashMap<>();
  private final Map<Integer, Spans> inDoubtByKey = new HashMap<>();

  AtomicityCheck(List<Entry> history, Timeline timeline, Findings findings) {
    this.history = history;
    this.timeline = timeline;
    this.findings = findings;
    for (Entry entry : history) {
      if (entry.kind() == Kind.UPDATE
          && (entry.outcome() == Outcome.FAILED || entry.outcome() == Outcome.PENDING)) {
        long end = Math.min(entry.end(), timeline.deathOf(entry.node()));
        long told = timeline.kafkaTrouble(entry.node()).afterGap(end, SECOND);
        inDoubt(entry.key()).add(entry.start(), timeline.hasKafka() ? told : end);
      }
    }
  }

  private Spans inDoubt(int key) {
    return inDoubtByKey.computeIfAbsent(key, unused -> new Spans());
  }

  /** Takes the updates in the order of their starts. */
  void check(Entry update) {
    if (update.outcome() != Outcome.OK) {
      return;
    }
    Entry previous = latestByKey.put(update.key(), update);
    if (update.detail() != Entry.NONE) {
      checkReplacement(history.get(update.detail()), update);
    } else if (previous != null
        && (previous.end() < update.start() || previous.detail() == Entry.NONE)
        && !mayHaveVanished(previous, update)) {
      findings.violation(
          Promise.ATOMIC, "a call found no value, though there was", previous, update);
    }
  }

  private void checkReplacement(Entry maker, Entry update) {
    findings.checked.add(Promise.ATOMIC);
    if (maker.outcome() == Outcome.MISS) {
      findings.violation(Promise.ATOMIC, "a call wrote, and said that it had not", maker, update);
    }
    Entry rival = successors.put(maker.id(), update);
    if (rival != null
        && timeline.lossOf(rival) == 0
        && timeline.lossOf(update) == 0
        && !timeline.wereApart(rival.node(), update.node(), rival.start(), update.end())) {
      findings.violation(Promise.ATOMIC, "two calls replaced the same value", maker, rival, update);
    }
  }

  private boolean mayHaveVanished(Entry previous, Entry update) {
    long from = previous.start() - AFTERMATH;
    long until = Math.max(previous.end(), update.end()) + SECOND;
    return inDoubt(update.key()).touches(from, until)
        || MAY_REMOVE_A_VALUE.stream().anyMatch(kind -> timeline.anywhere(kind, from, until));
  }
}
