package io.tieredcache.benchmarks.chaos;

import com.google.common.collect.Iterators;
import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Injects faults in beats. On a beat, each lane that is free may start its next fault, and all aim
 * at the same node. The seed fixes each lane's order, victims and durations; how long a restart
 * takes decides which beats a lane misses.
 */
final class Schedule {
  private static final Duration BEAT = Duration.ofSeconds(7);

  /** The least time between two faults of Redis's servers, in which the nodes must recover. */
  private static final Duration RESPITE = Duration.ofSeconds(3);

  private static final int SPREAD_MILLIS = 1_200;

  private final Faults faults;
  private final History history;
  private final PrintWriter journal;
  private final Random random;
  private final List<Lane> lanes = new ArrayList<>();
  private final Multiset<String> injected = TreeMultiset.create();

  Schedule(Faults faults, long seed, History history, PrintWriter journal) {
    this.faults = faults;
    this.history = history;
    this.journal = journal;
    random = new Random(seed);
    faults.lanes(random).forEach(lane -> lanes.add(new Lane(lane, new Random(random.nextLong()))));
  }

  /** Injects faults for about this long, and returns once the last is repaired. */
  void run(Duration duration, Runnable onBeat) {
    long end = history.now() + duration.toNanos();
    sleepUntil(history.now() + 2 * Entry.SECOND);
    do {
      long next = history.now() + BEAT.toNanos();
      onBeat.run();
      double progress = 1 - (double) (end - history.now()) / duration.toNanos();
      int victim = random.nextInt(1, Fleet.SLOTS);
      Lane ofServers = lanes.get(0);
      Lane ofMessages = lanes.get(lanes.size() - 1);
      for (Lane lane : lanes) {
        if (random.nextBoolean() || lane == ofServers || lane == ofMessages) {
          lane.startNext(victim, progress);
        }
      }
      ofServers.running.join();
      sleepUntil(Math.min(Math.max(next, history.now() + RESPITE.toNanos()), end));
    } while (history.now() < end - BEAT.toNanos() / 2 && !history.isNearlyFull());
    lanes.forEach(lane -> lane.running.join());
    sleepUntil(history.isNearlyFull() ? 0 : end);
  }

  /** Returns how often each fault was injected. */
  Multiset<String> injected() {
    return injected;
  }

  private void sleepUntil(long time) {
    Uninterruptibles.sleepUninterruptibly(Duration.ofNanos(time - history.now()));
  }

  private final class Lane {
    private final Random draws;
    private final Iterator<Fault> order;
    private CompletableFuture<Void> running = CompletableFuture.completedFuture(null);

    Lane(List<Fault> kinds, Random draws) {
      this.draws = draws;
      order = Iterators.cycle(kinds);
    }

    void startNext(int victim, double progress) {
      if (!running.isDone()) {
        return;
      }
      running.join();
      Fault fault =
          Stream.generate(order::next)
              .filter(next -> faults.allows(next, progress))
              .findFirst()
              .orElseThrow();
      Incident incident = new Incident(history, new Random(draws.nextLong()), victim);
      injected.add(fault.name());
      running =
          CompletableFuture.runAsync(
              () -> inject(fault, incident), task -> new Thread(task, fault.name()).start());
    }

    private void inject(Fault fault, Incident incident) {
      incident.pause(incident.random().nextInt(SPREAD_MILLIS));
      journal.printf(
          Locale.ROOT,
          "%tT.%<tL %9.3f s  %s (victim: slot %d)%n",
          System.currentTimeMillis(),
          history.now() / 1e9,
          fault.name(),
          incident.victim());
      fault.script().accept(incident);
    }
  }
}
