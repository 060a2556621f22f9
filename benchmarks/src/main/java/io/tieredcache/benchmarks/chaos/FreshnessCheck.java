package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.NEVER;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * P1 to P5. A read is stale if it yields an older version than a change that had returned. Each
 * promise says of some pairs of a change and a later read that the read must not be.
 */
final class FreshnessCheck {
  static final long BOUND = 2 * Entry.SECOND;

  private static final Comparator<Entry> BY_VERSION = Comparator.comparingInt(Entry::version);

  private final List<Entry> history;
  private final Timeline timeline;
  private final Findings findings;

  /** By key, the changes that returned, oldest version first. */
  private final List<List<Entry>> changes =
      Stream.<List<Entry>>generate(ArrayList::new).limit(KeyRange.KEYS).toList();

  FreshnessCheck(List<Entry> history, Timeline timeline, Findings findings) {
    this.history = history;
    this.timeline = timeline;
    this.findings = findings;
    for (Entry entry : history) {
      if (entry.kind().isChange() && entry.returned() && entry.key() != Entry.ALL) {
        changes.get(entry.key()).add(entry);
      }
    }
    changes.forEach(ofKey -> ofKey.sort(BY_VERSION));
  }

  /** P5: a change that can be recorded nowhere throws. */
  void checkChange(Entry change) {
    if (timeline.of(Kind.REDIS_SURELY_CUT, change.node()).covers(change.start(), change.start())
        && timeline
            .of(Kind.KAFKA_SURELY_CUT, change.node())
            .covers(change.start(), change.start())) {
      findings.checked.add(Promise.P5);
      if (change.returned()
          && timeline.of(Kind.REDIS_SURELY_CUT, change.node()).covers(change.start(), change.end())
          && timeline
              .of(Kind.KAFKA_SURELY_CUT, change.node())
              .covers(change.start(), change.end())) {
        findings.violation(Promise.P5, "a change returned without Redis or Kafka", change);
      }
    }
  }

  void checkRead(Entry read) {
    List<Entry> ofKey = changes.get(read.key());
    int found = Collections.binarySearch(ofKey, read, BY_VERSION);
    int firstNewer = found >= 0 ? found + 1 : -found - 1;
    Set<Promise> tested = EnumSet.noneOf(Promise.class);
    if (firstNewer > 0 && binds(ofKey.get(firstNewer - 1), read)) {
      tested.addAll(promisesOn(ofKey.get(firstNewer - 1), read));
    }
    Map<Promise, Entry> broken = new EnumMap<>(Promise.class);
    for (Entry change : ofKey.subList(firstNewer, ofKey.size())) {
      if (change.start() > read.end()) {
        break;
      }
      if (binds(change, read)) {
        noteStaleness(change, read);
        promisesOn(change, read).forEach(promise -> broken.putIfAbsent(promise, change));
      }
      if (wasStoredOver(change, read)) {
        broken.putIfAbsent(Promise.P2, change);
      }
    }
    tested.addAll(broken.keySet());
    findings.checked.addAll(tested);
    if (!tested.isEmpty()) {
      findings.judgedReads.add(KeyRange.of(read.key()));
    }
    broken.forEach((promise, change) -> report(promise, change, read));
  }

  /** After an expire, the old value may be served as a backup. A bulk read does not tell. */
  private static boolean binds(Entry change, Entry read) {
    return change.end() < read.start()
        && !(change.kind() == Kind.EXPIRE
            && (read.outcome() == Outcome.BACKUP || read.outcome() == Outcome.OK));
  }

  /** Returns the promises by which the read must see the change. */
  private Set<Promise> promisesOn(Entry change, Entry read) {
    Set<Promise> promises = EnumSet.noneOf(Promise.class);
    boolean own = change.node() == read.node();
    if (own) {
      promises.add(Promise.P1);
    }
    if (isHeld(change, read)) {
      if (read.kind() == Kind.PEEK && read.outcome() == Outcome.L2) {
        promises.add(Promise.P2);
      }
      if (!own && timeline.boundPassed(change.end(), read.node()) < read.start()) {
        promises.add(Promise.P3);
      }
      // The Bloom guard confirms each rejection as a sync does.
      if (!own && (read.outcome() == Outcome.GUARD || synced(change, read.node()) < read.start())) {
        promises.add(Promise.P4);
      }
    } else if (own || wasTold(change, read) || hadSeen(change, read)) {
      promises.add(Promise.P5);
    }
    return promises;
  }

  /** Returns whether the reader's Redis acknowledged the change, and cannot have lost it since. */
  private boolean isHeld(Entry change, Entry read) {
    return change.outcome() == Outcome.OK
        && !timeline.wereApart(change.node(), read.node(), change.start(), change.end())
        && (timeline.lossOf(change) == 0 || reachedThroughout(change, read));
  }

  private boolean reachedThroughout(Entry change, Entry read) {
    return !timeline.outOfReach(read.node()).touches(change.start(), read.end())
        && !timeline.outOfReach(change.node()).touches(change.start(), change.end())
        && !timeline.wereApart(change.node(), read.node(), change.start(), read.end());
  }

  private long synced(Entry change, int node) {
    return timeline.firstEndAfter(Kind.SYNC, node, change.end());
  }

  /** Returns whether Kafka or the writer has told the reader of a change that Redis lacked. */
  private boolean wasTold(Entry change, Entry read) {
    int reader = read.node();
    long since = Math.max(change.end(), timeline.lossOf(change));
    long retold = timeline.outOfReach(change.node()).afterGap(since, BOUND);
    if (retold < timeline.deathOf(change.node())
        && !timeline.wereApart(change.node(), reader, since + 1, read.end())
        && timeline.outOfReach(reader).afterGap(retold, BOUND) < read.start()) {
      return true;
    }
    // A node that started later has replayed only what Redis lacked as far as it knew.
    long onKafka = timeline.dueOnKafka(change);
    return timeline.birthOf(reader) < change.start()
        && timeline.firstEndAfter(Kind.HEARD, reader, onKafka) < read.start();
  }

  /** Returns whether the reader had to see the change before Redis lost it, and one can tell. */
  private boolean hadSeen(Entry change, Entry read) {
    long seen =
        Math.min(timeline.boundPassed(change.end(), read.node()), synced(change, read.node()));
    return change.outcome() == Outcome.OK
        && seen < read.start()
        && !timeline.wereApart(change.node(), read.node(), change.start(), seen)
        && !timeline.outOfReach(change.node()).touches(change.start(), change.end())
        && !timeline.outOfReach(read.node()).touches(change.start(), seen)
        && (timeline.deathOf(change.node()) > read.end() || timeline.reachedKafka(change) < NEVER);
  }

  /** Returns whether the read's value is from Redis, though its load was still running then. */
  private boolean wasStoredOver(Entry change, Entry read) {
    if (read.detail() == Entry.NONE || change.end() > read.end()) {
      return false;
    }
    Entry maker = history.get(read.detail());
    return maker.kind() == Kind.LOAD
        && maker.end() > change.end()
        && LoadCheck.cameThroughRedis(read, maker)
        && isHeld(change, read);
  }

  private void noteStaleness(Entry change, Entry read) {
    long age = read.start() - change.end();
    findings.worstStaleness = Math.max(findings.worstStaleness, age);
    if (age > findings.worstStalenessInReach
        && change.outcome() == Outcome.OK
        && reachedThroughout(change, read)) {
      findings.worstStalenessInReach = age;
    }
  }

  private void report(Promise promise, Entry change, Entry read) {
    findings.staleKeys.set(read.key());
    String problem = "a read gave what a change had replaced";
    if (read.detail() == Entry.NONE) {
      findings.violation(promise, problem, change, read);
    } else {
      findings.violation(promise, problem, history.get(read.detail()), change, read);
    }
  }
}
