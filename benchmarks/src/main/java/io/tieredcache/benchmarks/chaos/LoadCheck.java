package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.SECOND;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * P6. Two loads of a key may overlap only if one can have lost its lease, or if they are on
 * different nodes and one could not reach Redis or gave up waiting. They are never both stored.
 */
final class LoadCheck {
  /** A load takes its lease before its loader starts, by up to this much. */
  private static final long LEAD = SECOND;

  /** A load keeps its lease after its loader ends, by up to this much. */
  private static final long FILLING = SECOND / 2;

  /** How long a change that Redis may lack can go on ending leases, as it is imported. */
  private static final long IN_DOUBT = 15 * SECOND;

  private final List<Entry> history;
  private final Timeline timeline;
  private final Findings findings;
  private final List<List<Entry>> loads =
      Stream.<List<Entry>>generate(ArrayList::new).limit(KeyRange.KEYS).toList();
  private final List<List<Entry>> changes =
      Stream.<List<Entry>>generate(ArrayList::new).limit(KeyRange.KEYS).toList();
  private final List<Entry> clears = new ArrayList<>();
  private final BitSet stored = new BitSet();
  private final BitSet keptInL1 = new BitSet();

  /** By node and key, the loads by their start. */
  private final Table<Integer, Integer, NavigableMap<Long, Entry>> ownLoads =
      HashBasedTable.create();

  /** By a load's id, the start of the earliest read that waited for it on its node. */
  private final Map<Integer, Long> awaitedSince = new HashMap<>();

  LoadCheck(List<Entry> history, Timeline timeline, Findings findings) {
    this.history = history;
    this.timeline = timeline;
    this.findings = findings;
    for (Entry entry : history) {
      if (entry.kind() == Kind.LOAD) {
        loads.get(entry.key()).add(endedByDeath(entry));
        ownLoads(entry).put(entry.start(), entry);
      } else if (entry.kind().isChange()) {
        (entry.key() == Entry.ALL ? clears : changes.get(entry.key())).add(endedByDeath(entry));
      }
    }
  }

  private NavigableMap<Long, Entry> ownLoads(Entry entry) {
    return ownLoads.row(entry.node()).computeIfAbsent(entry.key(), unused -> new TreeMap<>());
  }

  private Entry endedByDeath(Entry entry) {
    long death = timeline.deathOf(entry.node());
    return entry.outcome() == Outcome.PENDING ? entry.until(Math.max(entry.start(), death)) : entry;
  }

  static boolean cameThroughRedis(Entry read, Entry maker) {
    return read.outcome() == Outcome.L2 || read.node() != maker.node();
  }

  void noteRead(Entry read) {
    int maker = read.detail();
    if (maker != Entry.NONE && !stored.get(maker) && cameThroughRedis(read, history.get(maker))) {
      stored.set(maker);
    }
    if (read.outcome() != Outcome.L1) {
      for (Entry load : ownLoads(read).subMap(read.start(), read.end()).values()) {
        awaitedSince.merge(load.id(), read.start(), Math::min);
      }
    } else if (maker != Entry.NONE) {
      keptInL1.set(maker);
    }
  }

  void check() {
    for (int key = 0; key < KeyRange.KEYS; key++) {
      Spans changing = new Spans();
      Spans returning = new Spans();
      for (Entry change : changes.get(key)) {
        changing.add(change.start(), lastEffectOf(change));
        if (change.outcome() == Outcome.OK) {
          returning.add(change.end(), change.end());
        }
      }
      if (KeyRange.ROWS.contains(key)) {
        clears.forEach(clear -> changing.add(clear.start(), lastEffectOf(clear)));
      }
      List<Entry> ofKey = loads.get(key);
      ofKey.sort(Comparator.comparingLong(Entry::start));
      // Spring's methods without sync run for each caller.
      if (!KeyRange.SPRING.contains(key)) {
        check(ofKey, changing);
      }
      findings.checked.add(
          Promise.P2,
          (int) ofKey.stream().filter(load -> returning.touches(load.start(), load.end())).count());
    }
  }

  private long lastEffectOf(Entry change) {
    long loss = timeline.lossOf(change);
    if (change.outcome() == Outcome.OK
        && loss == 0
        && !timeline.anywhere(Kind.OTHER_PRIMARY, change.start(), change.end())) {
      return change.end();
    }
    long known = Math.max(change.end(), loss);
    long onKafka = timeline.kafkaTrouble(change.node()).afterGap(known, SECOND);
    return (timeline.hasKafka() ? onKafka : known) + IN_DOUBT;
  }

  private void check(List<Entry> ofKey, Spans changing) {
    List<Entry> running = new ArrayList<>();
    for (Entry load : ofKey) {
      if (!mayBeCancelled(load, load.end(), changing) && !mayLackLease(load, load.end())) {
        findings.checked.add(Promise.P6);
      }
      running.removeIf(earlier -> earlier.end() <= load.start());
      for (Entry earlier : running) {
        if (timeline.wereApart(earlier.node(), load.node(), leasedFrom(earlier), load.end())) {
          continue;
        }
        if (stored.get(earlier.id()) && stored.get(load.id())) {
          findings.violation(
              Promise.P6, "two loads overlapped, and both were stored", earlier, load);
        } else if (!mayOverlap(earlier, load, changing)) {
          findings.violation(Promise.P6, "two loads overlapped", earlier, load);
        }
      }
      running.add(load);
    }
  }

  private boolean mayOverlap(Entry earlier, Entry later, Spans changing) {
    long at = later.start();
    if (mayBeCancelled(earlier, at, changing) || mayBeCancelled(later, at, changing)) {
      return true;
    }
    if (earlier.node() != later.node()) {
      return mayLackLease(earlier, at)
          || mayLackLease(later, at)
          || gaveUpWaiting(earlier)
          || gaveUpWaiting(later);
    }
    // A node that was cut off applies changes late, and cancels its loads when it does.
    long cutOff = earlier.start() - IN_DOUBT;
    return changing.touches(cutOff, at)
        && (timeline.outOfReach(earlier.node()).touches(cutOff, at) || mayLackLease(earlier, at));
  }

  /** A reader that has waited in vain for two other loads loads for itself, and keeps nothing. */
  private boolean gaveUpWaiting(Entry load) {
    long since = awaitedSince.getOrDefault(load.id(), load.start());
    long inVain =
        loads.get(load.key()).stream()
            .filter(other -> other.node() != load.node() && !stored.get(other.id()))
            .filter(other -> other.start() < load.start() && other.end() > since - FILLING)
            .count();
    return inVain >= 2 && !stored.get(load.id()) && !keptInL1.get(load.id());
  }

  /** Returns whether a change, a deadline or a loss of data can have ended the lease. */
  private boolean mayBeCancelled(Entry load, long until, Spans changing) {
    long from = leasedFrom(load);
    return load.outcome() == Outcome.INTERRUPTED
        || changing.touches(from, until)
        || timeline.of(Kind.CLOCK_JUMPED, load.node()).touches(from, until)
        || timeline.anywhere(Kind.REDIS_LOST_DATA, from, until)
        || timeline.anywhere(Kind.L1_FLUSHED, from, until + LEAD);
  }

  /** Returns whether the node can have failed to get a lease, or to renew it. */
  private boolean mayLackLease(Entry load, long until) {
    long from = leasedFrom(load);
    return timeline.outOfReach(load.node()).touches(from, until)
        || timeline.of(Kind.DEGRADED, load.node()).touches(from, until + LEAD);
  }

  /** A stall, or a wait for a turn at a slow origin, can come between the lease and the load. */
  private long leasedFrom(Entry load) {
    long from = load.start() - LEAD;
    boolean delayed =
        timeline.of(Kind.STALLED, load.node()).touches(from, load.start())
            || load.detail() >= Loaders.MAX_CONCURRENT;
    return delayed ? load.start() - IN_DOUBT : from;
  }
}
