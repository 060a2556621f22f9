package io.tieredcache.internal.sync.simulation;

import io.tieredcache.internal.l2.Command;
import io.tieredcache.spi.Change;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The few keys whose values are judged. Each is a number, and a set of them is a bit mask. */
final class Keys {
  static final List<String> CACHES = List.of("prices", "stock", Change.TAG_CACHE);
  static final int PER_CACHE = 3;

  /** The last key is the only tag. Its version is that of the {@link TaggedPage} which bears it. */
  static final int TAG = 2 * PER_CACHE;

  static final int COUNT = TAG + 1;

  private static final List<String> TEXTS = List.of("0", "1", "2");

  private Keys() {}

  static String cacheOf(int key) {
    return CACHES.get(key / PER_CACHE);
  }

  static String textOf(int key) {
    return TEXTS.get(key % PER_CACHE);
  }

  static Change invalidation(int key) {
    return new Change(Change.Kind.INVALIDATE, cacheOf(key), textOf(key));
  }

  /** Returns the key of a command that names just one. */
  static int of(Command command) {
    return Integer.numberOfTrailingZeros(named(command.cache(), command.key()));
  }

  static int shardOf(String text, int shards) {
    return text.charAt(text.length() - 1) % shards;
  }

  /** Returns the judged keys that a name covers. A null text stands for the whole cache. */
  static int named(String cache, @Nullable String text) {
    int first = CACHES.indexOf(cache) * PER_CACHE;
    if (first < 0) {
      return 0;
    }
    if (text == null) {
      return first == TAG ? 1 << TAG : ((1 << PER_CACHE) - 1) << first;
    }
    return text.length() == 1 ? 1 << (first + text.charAt(0) - '0') : 0;
  }

  static int inShard(int shard, int shards) {
    int keys = 0;
    for (int key = 0; key < COUNT; key++) {
      keys |= shardOf(textOf(key), shards) == shard ? 1 << key : 0;
    }
    return keys;
  }

  /** Returns the entries of an array by key, less the tag's. */
  static int[] withoutTag(int[] byKey) {
    return Arrays.copyOf(byKey, TAG);
  }

  static boolean contains(int keys, int key) {
    return (keys >> key & 1) != 0;
  }

  static List<String> describeAll(int keys) {
    return IntStream.range(0, COUNT)
        .filter(key -> contains(keys, key))
        .mapToObj(Keys::describe)
        .toList();
  }

  static String describe(int key) {
    return cacheOf(key) + ":" + textOf(key);
  }
}
