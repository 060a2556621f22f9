package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.NEVER;
import static io.tieredcache.benchmarks.chaos.Entry.SECOND;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Range;
import com.google.common.collect.Table;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What a history tells of the circumstances: who reached what when, and what Kafka had. */
final class Timeline {
  /** After a repair, a node counts as cut off until its client has connected, at most this long. */
  static final long RECONNECTING = 10 * SECOND;

  /** From the sending of a request to its node's report that it timed out. */
  private static final long TIMING_OUT = SECOND;

  /** How long a node may take to recover from requests that timed out for want of a processor. */
  private static final long STARVED = 3 * SECOND;

  /** A writer that reaches Kafka for this long has sent all that it owed. */
  private static final long RESENDING = 5 * SECOND;

  /** While Redis tells the other nodes, a writer holds its events back to send them together. */
  private static final long BATCHING = SECOND / 2;

  private final Map<Kind, Spans[]> spans = new EnumMap<>(Kind.class);
  private final Spans[] outOfReach = newSpans();
  private final Spans[] cutOff = newSpans();
  private final Spans[] kafkaTrouble = newSpans();
  private final Map<Integer, Long> deaths = new HashMap<>();

  /** By kind and node, the calls by their start. */
  private final Table<Kind, Integer, NavigableMap<Long, Entry>> calls = HashBasedTable.create();

  /** By node and key, the events handed to Kafka, by their start. */
  private final Table<Integer, Integer, NavigableMap<Long, Entry>> publishes =
      HashBasedTable.create();

  private long starvedNanos;

  Timeline(List<Entry> history) {
    List<Entry> conditions = new ArrayList<>();
    for (Entry entry : history) {
      Kind kind = entry.kind();
      if (kind.isCondition()) {
        conditions.add(entry);
      } else if (kind == Kind.PUBLISH) {
        publishes(entry.node(), entry.key()).merge(entry.start(), entry, Timeline::worse);
      } else if ((kind == Kind.SYNC || kind == Kind.HEARD) && entry.outcome() == Outcome.OK) {
        calls(kind, entry.node()).put(entry.start(), entry);
      }
      if ((kind == Kind.PUBLISH || kind == Kind.HEARD)
          && entry.outcome() != Outcome.PENDING
          && (entry.outcome() == Outcome.FAILED || entry.end() - entry.start() > SECOND)) {
        kafkaTrouble(entry.node()).add(entry.start(), entry.end());
      }
    }
    conditions.forEach(this::add);
    Fleet.EVERY_SLOT.forEach(this::allowForStarvation);
  }

  private static Spans[] newSpans() {
    return Stream.generate(Spans::new).limit(Fleet.SLOTS + 1).toArray(Spans[]::new);
  }

  private static Entry worse(Entry one, Entry other) {
    return one.outcome() == Outcome.OK ? other : one;
  }

  private NavigableMap<Long, Entry> calls(Kind kind, int node) {
    return calls.row(kind).computeIfAbsent(node, unused -> new TreeMap<>());
  }

  private NavigableMap<Long, Entry> publishes(int node, int key) {
    return publishes.row(node).computeIfAbsent(key, unused -> new TreeMap<>());
  }

  private void add(Entry condition) {
    if (condition.kind() == Kind.DEAD) {
      deaths.put(condition.node(), condition.start());
    }
    List<Integer> slots =
        condition.node() == Entry.ALL ? Fleet.EVERY_SLOT : List.of(Fleet.slotOf(condition.node()));
    slots.forEach(slot -> add(condition, slot));
  }

  private void add(Entry condition, int slot) {
    long start = condition.start();
    long end = condition.end();
    bySlot(condition.kind())[slot].add(start, end);
    switch (condition.kind()) {
      case REDIS_SILENT -> cut(slot, start, end);
      case REDIS_GONE, DEAD ->
          cut(slot, start, Math.min(end + RECONNECTING, firstEndInSlot(Kind.SYNC, slot, end)));
      case KAFKA_SURELY_CUT -> kafkaTrouble[slot].add(start, firstEndInSlot(Kind.HEARD, slot, end));
      case STALLED -> {
        outOfReach[slot].add(start, end);
        kafkaTrouble[slot].add(start, end);
        if (condition.node() == Entry.ALL) {
          cutOff[slot].add(start, end); // The links have stalled.
        }
      }
      default -> {}
    }
  }

  private void cut(int slot, long start, long end) {
    outOfReach[slot].add(start, end);
    cutOff[slot].add(start, end);
  }

  /**
   * A node's own report of an outage counts only if the machine or the node had no processor when
   * it began, and only briefly. So a node that stays degraded is not excused, however busy the
   * machine.
   */
  private void allowForStarvation(int slot) {
    for (Range<Long> degraded : of(Kind.DEGRADED, slot).asRanges()) {
      long began = degraded.lowerEndpoint();
      long end = Math.min(degraded.upperEndpoint(), began + STARVED);
      if (!cutOff[slot].covers(began, end)
          && (of(Kind.MACHINE_BUSY, slot).touches(began - TIMING_OUT, began)
              || anywhere(Kind.STALLED, began - TIMING_OUT, began))) {
        starvedNanos += end - began;
        cut(slot, began - TIMING_OUT, end);
      }
    }
  }

  /** Returns for how long starved nodes counted as cut off, over all nodes. */
  long starvedNanos() {
    return starvedNanos;
  }

  private long firstEndInSlot(Kind kind, int slot, long time) {
    return calls.row(kind).keySet().stream()
        .filter(node -> Fleet.slotOf(node) == slot)
        .mapToLong(node -> firstEndAfter(kind, node, time))
        .reduce(NEVER, Math::min);
  }

  private Spans[] bySlot(Kind condition) {
    return spans.computeIfAbsent(condition, unused -> newSpans());
  }

  Spans of(Kind condition, int node) {
    return bySlot(condition)[Fleet.slotOf(node)];
  }

  /** Returns whether the condition held on any node at some moment of the span. */
  boolean anywhere(Kind condition, long start, long end) {
    return Fleet.EVERY_SLOT.stream().anyMatch(slot -> of(condition, slot).touches(start, end));
  }

  /** Returns when the node did not reach Redis, or did not run. */
  Spans outOfReach(int node) {
    return outOfReach[Fleet.slotOf(node)];
  }

  /** The same, without the node's own pauses. */
  Spans cutOff(int node) {
    return cutOff[Fleet.slotOf(node)];
  }

  /** Returns when the node may not have reached Kafka. */
  Spans kafkaTrouble(int node) {
    return kafkaTrouble[Fleet.slotOf(node)];
  }

  /**
   * Returns when the node had reached Redis for two seconds on end since the given time. A pause
   * counts towards them, though only as fast as the node's own clock runs.
   */
  long boundPassed(long since, int node) {
    long bound = FreshnessCheck.BOUND;
    long running = outOfReach(node).afterGap(since, bound);
    boolean skewed = of(Kind.CLOCK_JUMPED, node).touches(0, running);
    long byOwnClock = skewed ? (long) (bound / SkewedClock.SLOWEST) : bound;
    return Math.min(running, cutOff(node).afterGap(since, byOwnClock));
  }

  boolean hasKafka() {
    return !of(Kind.KAFKA_SURELY_CUT, 0).covers(NEVER, NEVER);
  }

  /** Returns whether two nodes may have used different primaries at some moment of the span. */
  boolean wereApart(int one, int other, long start, long end) {
    return one != other
        && (of(Kind.OTHER_PRIMARY, one).touches(start, end)
            || of(Kind.OTHER_PRIMARY, other).touches(start, end));
  }

  long birthOf(int node) {
    return node < Fleet.SLOTS ? 0 : deathOf(node - Fleet.SLOTS);
  }

  long deathOf(int node) {
    return deaths.getOrDefault(node, NEVER);
  }

  /** Returns when the node's first successful call that started after the given time ended. */
  long firstEndAfter(Kind kind, int node, long time) {
    NavigableMap<Long, Entry> ofNode = calls.get(kind, node);
    Map.Entry<Long, Entry> next = ofNode == null ? null : ofNode.higherEntry(time);
    return next == null ? NEVER : next.getValue().end();
  }

  /**
   * Returns when Kafka had acknowledged all that the writer published of the key during the change,
   * or just after it.
   */
  long reachedKafka(Entry change) {
    return publishes(change.node(), change.keyOfEvent())
        .subMap(change.start(), true, change.end() + BATCHING, true)
        .values()
        .stream()
        .mapToLong(publish -> publish.outcome() == Outcome.OK ? publish.end() : NEVER)
        .max()
        .orElse(NEVER);
  }

  /** Returns when Kafka had to have the change, even if the writer was never seen to send it. */
  long dueOnKafka(Entry change) {
    long resent = kafkaTrouble(change.node()).afterGap(change.end(), RESENDING);
    return Math.min(reachedKafka(change), resent < deathOf(change.node()) ? resent : NEVER);
  }

  /** Returns when Redis may have lost the change, or 0 if it cannot have. */
  long lossOf(Entry change) {
    return of(Kind.TAIL_AT_RISK, change.node()).endOfOverlap(change.start(), change.end());
  }
}
