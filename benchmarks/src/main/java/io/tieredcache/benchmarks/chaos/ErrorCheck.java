package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.SECOND;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.util.stream.Stream;

/**
 * A change, an atomic call or a sync may throw only near a fault of Redis. Kafka's is no excuse.
 */
record ErrorCheck(Timeline timeline, Findings findings) {
  /** A failover holds the records back for 1.5 s, which a slow clock stretches. */
  private static final long AFTERMATH = 2 * SECOND + SECOND / 2;

  /** Recovery replays Kafka, and has to wait for that to fail. */
  private static final long AFTERMATH_WITHOUT_KAFKA = 12 * SECOND;

  void check(Entry call) {
    if (call.node() == Fleet.OUTSIDE || call.outcome() == Outcome.PENDING || isNearFault(call)) {
      return;
    }
    findings.checked.add(Promise.ERRORS);
    if (call.outcome() == Outcome.FAILED) {
      findings.violation(Promise.ERRORS, "a call threw while Redis was well", call);
    }
  }

  private boolean isNearFault(Entry call) {
    int node = call.node();
    boolean replayWaits =
        timeline.hasKafka()
            && timeline.kafkaTrouble(node).touches(call.start() - AFTERMATH, call.end());
    long from = call.start() - (replayWaits ? AFTERMATH_WITHOUT_KAFKA : AFTERMATH);
    return timeline.outOfReach(node).touches(from, call.end())
        || Stream.of(Kind.REDIS_LOST_DATA, Kind.TAIL_AT_RISK, Kind.CLOCK_JUMPED)
            .anyMatch(kind -> timeline.of(kind, node).touches(from, call.end()));
  }
}
