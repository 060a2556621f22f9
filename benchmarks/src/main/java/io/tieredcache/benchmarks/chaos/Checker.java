package io.tieredcache.benchmarks.chaos;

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
    for (Entry entry : history) {
      availability.check(entry);
      if (entry.kind().isChange()) {
        freshness.checkChange(entry);
      } else if (entry.kind().isRead()) {
        findings.reads.add(entry.outcome());
        if (entry.answered()) {
          freshness.checkRead(entry);
          loads.noteRead(entry);
        }
      }
    }
    loads.check();
    return findings;
  }
}
