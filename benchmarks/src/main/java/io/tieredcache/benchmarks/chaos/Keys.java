package io.tieredcache.benchmarks.chaos;

import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * Chooses keys. A few hot ones of each cache change many times a second, which makes races. The
 * cold ones change rarely, so that a lost change stays visible.
 */
final class Keys {
  static final int L1_SIZE = 768;

  /** A guarded row is created, and read on either side of that moment, at this interval. */
  private static final long CREATION_INTERVAL = 100 * Entry.MILLISECOND;

  private final History history;
  private final Set<KeyRange> inUse;

  /** Where a range is not in use, {@link KeyRange#ROWS} takes its share. */
  Keys(History history, Set<KeyRange> inUse) {
    this.history = history;
    this.inUse = inUse;
  }

  static Duration timeToLive(int key) {
    return KeyRange.STEADY.contains(key)
        ? Duration.ofMillis(400)
        : Duration.ofSeconds(key % 16 == 3 ? 2 : 600);
  }

  KeyRange rangeToRead(RandomGenerator random) {
    KeyRange range =
        switch (random.nextInt(10)) {
          case 0 -> KeyRange.STEADY;
          case 1 -> KeyRange.TRANSACTED;
          default -> rangeToChange(random);
        };
    return inUse.contains(range) ? range : KeyRange.ROWS;
  }

  KeyRange rangeToChange(RandomGenerator random) {
    KeyRange range =
        switch (random.nextInt(14)) {
          case 0 -> KeyRange.GUARDED;
          case 1 -> KeyRange.JCACHE;
          case 2, 3 -> KeyRange.SPRING;
          case 4, 5 -> KeyRange.TAGGED;
          default -> KeyRange.ROWS;
        };
    return inUse.contains(range) ? range : KeyRange.ROWS;
  }

  int toRead(KeyRange range, RandomGenerator random) {
    int draw = random.nextInt(100);

    return switch (range) {
      case STEADY -> range.first + random.nextInt(range.size);
      case GUARDED -> nearNewestRow(random.nextInt(-48, 8));
      default ->
          range.first
              + random.nextInt(draw < 8 ? hot(range) : draw < 82 ? popular(range) : range.size);
    };
  }

  int toChange(KeyRange range, RandomGenerator random) {
    return range == KeyRange.GUARDED
        ? nearNewestRow(random.nextInt(-8, 0))
        : range.first + random.nextInt(random.nextInt(100) < 70 ? hot(range) : range.size);
  }

  static IntStream popularOf(KeyRange range) {
    return range.keys().limit(popular(range));
  }

  static int popularButQuiet(KeyRange range, RandomGenerator random) {
    return range.first + random.nextInt(Tag.wide(KeyRange.TAGGED.first).count(), popular(range));
  }

  /** Returns this many different keys. */
  static Set<Integer> distinct(int count, IntSupplier key) {
    Set<Integer> keys = new LinkedHashSet<>();
    while (keys.size() < count) {
      keys.add(key.getAsInt());
    }
    return keys;
  }

  private static int hot(KeyRange range) {
    return range.size / 128;
  }

  /** This many keys are read so often that they stay in L1. */
  private static int popular(KeyRange range) {
    return range.size * 3 / 16;
  }

  private int nearNewestRow(int offset) {
    long newest = history.now() / CREATION_INTERVAL;
    return KeyRange.GUARDED.first + Math.floorMod(newest + offset, KeyRange.GUARDED.size);
  }
}
