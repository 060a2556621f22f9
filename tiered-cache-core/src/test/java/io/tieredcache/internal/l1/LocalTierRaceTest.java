package io.tieredcache.internal.l1;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.testkit.ChildJvm;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Test;

/**
 * Has Lincheck explore the interleavings of reservations, changes and elections. That runs in a JVM
 * of its own, as it rewrites classes. Set {@code lincheck.runs} for a longer search.
 */
class LocalTierRaceTest {
  private static final Integer KEY = 1;

  private final LocalTier<Integer, Integer> tier = new LocalTier<>(1, false);

  /** Stands for Redis, where a change takes place before the node applies it. */
  private final AtomicInteger stored = new AtomicInteger();

  private final AtomicInteger loading = new AtomicInteger();

  @Test
  void noInterleavingBreaksAPromise() {
    List<String> options = new ArrayList<>(ChildJvm.QUICK_START);
    options.add("-XX:+EnableDynamicAgentLoading");
    String runs = System.getProperty("lincheck.runs", "100");
    try (ChildJvm jvm = ChildJvm.start(options, LocalTierRaceTest.class, runs)) {
      assertThat(jvm.awaitExit()).as(jvm::errors).isZero();
    }
  }

  public static void main(String[] arguments) {
    int runs = Integer.parseInt(arguments[0]);
    Lincheck.runConcurrentTest(runs, () -> new LocalTierRaceTest().readAgainstChanges());
    Lincheck.runConcurrentTest(runs, () -> new LocalTierRaceTest().putAgainstPutAndClear());
    Lincheck.runConcurrentTest(runs, () -> new LocalTierRaceTest().putAgainstPutElsewhere());
    Lincheck.runConcurrentTest(runs, () -> new LocalTierRaceTest().loadAgainstLoad());
    Lincheck.runConcurrentTest(runs, () -> new LocalTierRaceTest().loadAgainstChange());
  }

  private void readAgainstChanges() {
    together(this::read, this::put, this::invalidate);
    requireNothingStale();
  }

  private void putAgainstPutAndClear() {
    together(this::put, this::put, this::clear);
    requireNothingStale();
  }

  private void putAgainstPutElsewhere() {
    together(this::put, this::putElsewhere);
    requireNothingStale();
  }

  private void loadAgainstLoad() {
    Runnable alone = () -> load(() -> require(loading.get() == 1, "two loads of one key overlap"));
    together(alone, alone, this::read);
  }

  private void loadAgainstChange() {
    together(
        () -> load(() -> {}),
        () -> {
          invalidate();
          require(load(() -> {}) == 1, "a reader joined a load from before its change");
        });
    requireNothingStale();
  }

  private void read() {
    var slot = tier.reserve(KEY);
    slot.install(entry(stored.get()));
    slot.release();
  }

  private void put() {
    var pending = tier.beginPut(KEY);
    int number = stored.incrementAndGet();
    if (!pending.install(entry(number), new Place(1, number))) {
      tier.drop(KEY);
      pending.release();
    }
  }

  private void putElsewhere() {
    tier.cancelSlotForPut(KEY, new Place(1, stored.incrementAndGet()), true);
  }

  private void invalidate() {
    stored.incrementAndGet();
    tier.drop(KEY);
  }

  private void clear() {
    stored.incrementAndGet();
    tier.dropAll();
  }

  /** Leads a load or joins one, and returns the version that this load started from. */
  @CanIgnoreReturnValue
  private int load(Runnable query) {
    var slot = tier.reserve(KEY);
    Entry<Integer> flight = entry(stored.get());
    Entry<?> leader = slot.elect(flight);
    if (leader == flight) {
      loading.incrementAndGet();
      query.run();
      loading.decrementAndGet();
      slot.replace(flight);
    }
    slot.resign(flight);
    slot.release();
    return (int) leader.version;
  }

  private void requireNothingStale() {
    for (Entry<Integer> entry : Arrays.asList(tier.find(KEY), tier.findValue(KEY))) {
      require(entry == null || entry.version == stored.get(), "L1 holds a replaced value");
    }
  }

  private static Entry<Integer> entry(int version) {
    return new Entry<>(version, 0, 0, 0, 0, version, 1, false, null);
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }

  private static void together(Runnable... tasks) {
    AtomicReference<Throwable> failure = new AtomicReference<>();
    Thread[] threads = new Thread[tasks.length];
    for (int i = 0; i < tasks.length; i++) {
      Runnable task = tasks[i];
      threads[i] =
          new Thread(
              () -> {
                try {
                  task.run();
                } catch (AssertionError e) {
                  failure.set(e);
                }
              });
      threads[i].start();
    }
    for (Thread thread : threads) {
      Uninterruptibles.joinUninterruptibly(thread);
    }
    if (failure.get() != null) {
      throw new AssertionError(failure.get());
    }
  }
}
