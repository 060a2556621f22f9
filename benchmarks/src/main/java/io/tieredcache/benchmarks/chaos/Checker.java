package io.tieredcache.benchmarks.chaos;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.util.List;

/** Checks a history against the promises. It knows nothing but the history. */
final class Checker {
  private Checker() {}

  static Findings check(List<Entry> history) {
    Findings findings = new Findings(history);
    Timeline timeline = new Timeline(history);
    FreshnessCheck freshness = new FreshnessCheck(history, timeline, findings);
    LoadCheck loads = new LoadCheck(history, timeline, findings);
    AvailabilityCheck availability = new AvailabilityCheck(history, timeline, findings);
    AtomicityCheck atomicity = new AtomicityCheck(history, timeline, findings);
    TransactionCheck transactions = new TransactionCheck(history, timeline, findings);
    ErrorCheck errors = new ErrorCheck(timeline, findings);
    findings.starvedNanos = timeline.starvedNanos();
    findings.hadLostTail = timeline.anywhere(Kind.TAIL_AT_RISK, 0, Entry.NEVER);
    for (Entry entry : history) {
      availability.check(entry);
      if (entry.kind().isChange() || entry.kind() == Kind.UPDATE || entry.kind() == Kind.SYNC) {
        errors.check(entry);
      }
      if (entry.kind().isChange()) {
        freshness.checkChange(entry);
      } else if (entry.kind() == Kind.UPDATE) {
        atomicity.check(entry);
      } else if (entry.kind() == Kind.AUDIT) {
        AuditWatch.check(entry, findings);
      } else if (entry.kind() == Kind.READ_BACK) {
        transactions.checkReadBack(entry);
      } else if (entry.kind().isRead()) {
        if (entry.outcome() == Outcome.L2) {
          findings.redisHits.add(KeyRange.of(entry.key()));
        }
        findings.reads.add(entry.outcome());
        if (entry.answered()) {
          freshness.checkRead(entry);
          transactions.checkRead(entry);
        }
        loads.noteRead(entry);
      }
    }
    loads.check();
    return findings;
  }
}
