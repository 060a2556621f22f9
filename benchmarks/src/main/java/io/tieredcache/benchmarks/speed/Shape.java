package io.tieredcache.benchmarks.speed;

import java.io.Serializable;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/**
 * The data of a row. Its {@code with} methods vary one factor.
 *
 * @param distant whether round trips to Redis take a millisecond longer
 */
record Shape<K>(
    Class<K> keyType,
    LongFunction<K> keyOf,
    int keys,
    int valueBytes,
    int caches,
    boolean distant) {

  static final Shape<String> STANDARD =
      new Shape<>(String.class, id -> "item-" + id, 10_000, 200, 1, false);

  /** A composite key. JetCache needs it to be serializable. */
  record OrderKey(String tenant, long id) implements Serializable {}

  K key(long id) {
    return keyOf.apply(id);
  }

  <T> Shape<T> withKeyType(Class<T> type, LongFunction<T> function) {
    return new Shape<>(type, function, keys, valueBytes, caches, distant);
  }

  Shape<K> withKeys(int count) {
    return new Shape<>(keyType, keyOf, count, valueBytes, caches, distant);
  }

  Shape<K> withValueBytes(int bytes) {
    return new Shape<>(keyType, keyOf, keys, bytes, caches, distant);
  }

  Shape<K> withCaches(int count) {
    return new Shape<>(keyType, keyOf, keys, valueBytes, count, distant);
  }

  Shape<K> withDistantRedis() {
    return new Shape<>(keyType, keyOf, keys, valueBytes, caches, true);
  }

  /** Returns the same ASCII text in every JVM: random words, about as compressible as prose. */
  static String text(int length) {
    SplittableRandom random = new SplittableRandom(1);
    List<String> words =
        Stream.generate(() -> Long.toString(random.nextLong(1L << random.nextInt(10, 45)), 36))
            .limit(1_000)
            .toList();
    StringBuilder text = new StringBuilder();
    while (text.length() < length) {
      text.append(words.get(random.nextInt(words.size()))).append(' ');
    }
    return text.substring(0, length);
  }
}
