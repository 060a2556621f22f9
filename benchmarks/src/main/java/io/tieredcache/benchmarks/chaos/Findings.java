package io.tieredcache.benchmarks.chaos;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** What the checker found in one history. */
final class Findings {
  private static final int EXAMPLES_PER_PROMISE = 3;
  private static final int CONTEXT_ENTRIES = 12;

  /** Fewer operations than this say too little of a promise, a cache or a source of answers. */
  private static final int ENOUGH = 20;

  /** The last entry shows the violation, and the others are why it is one. */
  private record Example(Promise promise, String problem, List<Entry> evidence) {
    Entry last() {
      return evidence.get(evidence.size() - 1);
    }
  }

  final Multiset<Promise> checked = EnumMultiset.create(Promise.class);
  final Multiset<Promise> violated = EnumMultiset.create(Promise.class);
  final Multiset<Outcome> reads = EnumMultiset.create(Outcome.class);
  final Multiset<KeyRange> judgedReads = EnumMultiset.create(KeyRange.class);
  final Multiset<KeyRange> redisHits = EnumMultiset.create(KeyRange.class);
  final BitSet staleKeys = new BitSet();

  /** Whether Redis can have lost changes that it had acknowledged. */
  boolean hadLostTail;

  long starvedNanos;

  /** Reads that had to see a commit whose writer was killed before the cache heard of it. */
  int readsAfterKilledWriter;

  /** Nanoseconds from a change's return to a later read of what it replaced. */
  long worstStaleness;

  /** The same, where Redis held the change and the reader reached Redis throughout. */
  long worstStalenessInReach;

  private final List<Entry> history;
  private final List<Example> examples = new ArrayList<>();

  Findings(List<Entry> history) {
    this.history = history;
  }

  /** Keeps examples that are seconds apart, since one cause makes many violations. */
  void violation(Promise promise, String problem, Entry... evidence) {
    violated.add(promise);
    Example example = new Example(promise, problem, List.of(evidence));
    List<Example> earlier = examples.stream().filter(e -> e.promise() == promise).toList();
    if (earlier.size() < EXAMPLES_PER_PROMISE
        && earlier.stream()
            .allMatch(
                e -> Math.abs(e.last().start() - example.last().start()) > 3 * Entry.SECOND)) {
      examples.add(example);
    }
  }

  int violations() {
    return violated.size();
  }

  /** Returns what the history tested too seldom. A cache that does nothing breaks no promise. */
  List<String> shortfalls() {
    List<String> shortfalls = new ArrayList<>();
    for (Promise promise : Promise.values()) {
      if (checked.count(promise) < ENOUGH && (promise != Promise.P5 || hadLostTail)) {
        shortfalls.add(promise.name());
      }
    }
    for (KeyRange range : KeyRange.values()) {
      if (judgedReads.count(range) < ENOUGH && range != KeyRange.STEADY && !range.holdsCounters()) {
        shortfalls.add("the cache " + range.cacheName);
      }
    }
    for (KeyRange range : List.of(KeyRange.TAGGED, KeyRange.TRANSACTED)) {
      if (redisHits.count(range) < ENOUGH) {
        shortfalls.add("L2 hits in the cache " + range.cacheName);
      }
    }
    for (Outcome source : List.of(Outcome.L1, Outcome.L2, Outcome.BACKUP, Outcome.GUARD)) {
      if (reads.count(source) < ENOUGH) {
        shortfalls.add("answers from " + source);
      }
    }
    return shortfalls;
  }

  void print(PrintWriter out) {
    examples.forEach(example -> print(example, out));
    out.println("Keys read, by outcome: " + reads);
    out.println("Reads judged for freshness, by cache: " + judgedReads);
    out.println("Reads judged after a writer was killed in its commit: " + readsAfterKilledWriter);
    out.printf("%-35s%11s%12s%n", "", "violations", "checked on");
    for (Promise promise : Promise.values()) {
      out.printf(
          Locale.ROOT,
          "%-7s %-27s%,11d%,12d %s%n",
          promise,
          promise.title,
          violated.count(promise),
          checked.count(promise),
          promise.checkedOn);
    }
    out.printf(
        Locale.ROOT,
        "Worst staleness: %,d ms within reach of Redis, %,d ms counting outages and pauses%n",
        worstStalenessInReach / Entry.MILLISECOND,
        worstStaleness / Entry.MILLISECOND);
    if (starvedNanos > 0) {
      out.printf(
          Locale.ROOT,
          "For want of a processor, nodes counted as cut off for %,d ms in all%n",
          starvedNanos / Entry.MILLISECOND);
    }
    if (!shortfalls().isEmpty()) {
      out.println("TOO LITTLE WAS JUDGED of: " + String.join(", ", shortfalls()));
    }
  }

  private void print(Example example, PrintWriter out) {
    out.println("VIOLATION of " + example.promise() + ": " + example.problem());
    Entry last = example.last();
    long from = example.evidence().stream().mapToLong(Entry::start).min().orElseThrow();
    List<Entry> nearby =
        history.stream()
            .filter(entry -> entry.start() <= last.end() && entry.end() >= from - 5 * Entry.SECOND)
            .toList();
    Stream<Entry> ofKey =
        nearby.stream()
            .filter(
                entry ->
                    entry.kind().isChange()
                        || entry.kind() == Kind.LOAD
                        || entry.kind() == Kind.UPDATE)
            .filter(entry -> entry.key() == last.key() || entry.key() == Entry.ALL)
            .sorted(Comparator.comparingLong(entry -> Math.abs(entry.start() - from)))
            .limit(CONTEXT_ENTRIES);
    Stream.of(example.evidence().stream(), ofKey, conditionsAmong(nearby).stream())
        .flatMap(entries -> entries)
        .distinct()
        .sorted(Comparator.comparingLong(Entry::start))
        .forEach(entry -> out.println((example.evidence().contains(entry) ? " >" : "  ") + entry));
  }

  /** Joins the spans that a node notes tick by tick. */
  private static List<Entry> conditionsAmong(List<Entry> entries) {
    List<Entry> joined = new ArrayList<>();
    entries.stream()
        .filter(entry -> entry.kind().isCondition())
        .sorted(
            Comparator.comparing(Entry::kind)
                .thenComparingInt(Entry::node)
                .thenComparingLong(Entry::start))
        .forEach(
            entry -> {
              Entry last = joined.isEmpty() ? null : joined.get(joined.size() - 1);
              if (last != null
                  && last.kind() == entry.kind()
                  && last.node() == entry.node()
                  && last.end() >= entry.start()) {
                joined.set(joined.size() - 1, last.until(Math.max(last.end(), entry.end())));
              } else {
                joined.add(entry);
              }
            });
    return joined;
  }
}
