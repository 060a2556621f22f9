package io.tieredcache.benchmarks.speed;

import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The data of a row. Its {@code with} methods vary one factor.
 *
 * @param name what the names of the caches begin with
 * @param keys the number of keys over all caches
 */
public record Shape<K>(
    String name, Class<K> keyType, LongFunction<K> keyOf, int keys, int valueBytes, int caches) {

  static final Shape<String> STANDARD =
      new Shape<>("items", String.class, id -> "item-" + id, 10_000, 200, 1);

  private static final int KEYS_PER_L1_ENTRY = 500;
  private static final int LARGEST_L1 = 20;
  private static final int BATCH_BYTES = 1 << 20;

  /** Returns the name of each cache. */
  public List<String> cacheNames() {
    return IntStream.range(0, caches).mapToObj(i -> name + i).toList();
  }

  /** Returns a size for each cache's L1 that is too small to matter. */
  public int localSize() {
    return Math.max(1, Math.min(LARGEST_L1, keys / caches / KEYS_PER_L1_ENTRY));
  }

  /** Returns how many values to handle at once: no more than make a megabyte. */
  int batchOfUpTo(int count) {
    return Math.max(1, Math.min(count, BATCH_BYTES / valueBytes));
  }

  K key(long id) {
    return keyOf.apply(id);
  }

  Shape<K> named(String other) {
    return new Shape<>(other, keyType, keyOf, keys, valueBytes, caches);
  }

  <T> Shape<T> withKeyType(Class<T> type, LongFunction<T> function) {
    return new Shape<>(name, type, function, keys, valueBytes, caches);
  }

  Shape<K> withKeys(int count) {
    return new Shape<>(name, keyType, keyOf, count, valueBytes, caches);
  }

  Shape<K> withValueBytes(int bytes) {
    return new Shape<>(name, keyType, keyOf, keys, bytes, caches);
  }

  Shape<K> withCaches(int count) {
    return new Shape<>(name, keyType, keyOf, keys, valueBytes, count);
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
