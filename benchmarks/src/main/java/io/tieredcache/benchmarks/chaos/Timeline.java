package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.NEVER;
import static io.tieredcache.benchmarks.chaos.Entry.SECOND;

import com.google.common.collect.HashBasedTable;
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
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What a history tells of the circumstances: who reached what when, and what Kafka had. */
final class Timeline {
  /** After a repair, a node counts as cut off until its client has connected, at most this long. */
  private static final long RECONNECTING = 10 * SECOND;

  private final Map<Kind, Spans[]> spans = new EnumMap<>(Kind.class);
  private final Spans[] outOfReach = newSpans();
  private final Map<Integer, Long> deaths = new HashMap<>();

  /** By kind and node, the calls by their start. */
  private final Table<Kind, Integer, NavigableMap<Long, Entry>> calls = HashBasedTable.create();

  Timeline(List<Entry> history) {
    List<Entry> conditions = new ArrayList<>();
    for (Entry entry : history) {
      Kind kind = entry.kind();
      if (kind.isCondition()) {
        conditions.add(entry);
      } else if (kind == Kind.PUBLISH) {
        calls(kind, entry.node()).merge(entry.start(), entry, Timeline::worse);
      } else if ((kind == Kind.SYNC || kind == Kind.HEARD) && entry.outcome() == Outcome.OK) {
        calls(kind, entry.node()).put(entry.start(), entry);
      }
    }
    conditions.forEach(this::add);
  }

  private static Spans[] newSpans() {
    return Stream.generate(Spans::new).limit(Fleet.SLOTS).toArray(Spans[]::new);
  }

  private static Entry worse(Entry one, Entry other) {
    return one.outcome() == Outcome.OK ? other : one;
  }

  private NavigableMap<Long, Entry> calls(Kind kind, int node) {
    return calls.row(kind).computeIfAbsent(node, unused -> new TreeMap<>());
  }

  private void add(Entry condition) {
    if (condition.kind() == Kind.DEAD) {
      deaths.put(condition.node(), condition.start());
    }
    IntStream.range(0, Fleet.SLOTS)
        .filter(slot -> condition.node() == Entry.ALL || slot == Fleet.slotOf(condition.node()))
        .forEach(slot -> add(condition, slot));
  }

  private void add(Entry condition, int slot) {
    of(condition.kind(), slot).add(condition.start(), condition.end());
    switch (condition.kind()) {
      case REDIS_SILENT, STALLED -> outOfReach[slot].add(condition.start(), condition.end());
      case REDIS_GONE, DEAD ->
          outOfReach[slot].add(condition.start(), reconnected(slot, condition.end()));
      default -> {}
    }
  }

  private long reconnected(int slot, long repaired) {
    return calls.row(Kind.SYNC).keySet().stream()
        .filter(node -> Fleet.slotOf(node) == slot)
        .mapToLong(node -> firstEndAfter(Kind.SYNC, node, repaired))
        .reduce(repaired + (calls.containsRow(Kind.SYNC) ? RECONNECTING : 0), Math::min);
  }

  private Spans[] bySlot(Kind condition) {
    return spans.computeIfAbsent(condition, unused -> newSpans());
  }

  Spans of(Kind condition, int node) {
    return bySlot(condition)[Fleet.slotOf(node)];
  }

  /** Returns whether the condition held on any node at some moment of the span. */
  boolean anywhere(Kind condition, long start, long end) {
    for (Spans ofSlot : bySlot(condition)) {
      if (ofSlot.touches(start, end)) {
        return true;
      }
    }
    return false;
  }

  /** Returns when the node did not reach Redis. The node's own opinion plays no part in this. */
  Spans outOfReach(int node) {
    return outOfReach[Fleet.slotOf(node)];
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

  /** Returns when Kafka had acknowledged all that the writer published during the change. */
  long reachedKafka(Entry change) {
    return calls(Kind.PUBLISH, change.node())
        .subMap(change.start(), true, change.end(), true)
        .values()
        .stream()
        .mapToLong(publish -> publish.outcome() == Outcome.OK ? publish.end() : NEVER)
        .max()
        .orElse(NEVER);
  }

  /** Returns when Redis may have lost the change, or 0 if it cannot have. */
  long lossOf(Entry change) {
    return of(Kind.TAIL_AT_RISK, change.node()).endOfOverlap(change.start(), change.end());
  }
}
