package io.tieredcache.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.net.PercentEscaper;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The names of a namespace's keys: {@code tc:{shop}} for a shard's state, and {@code
 * tc:{shop}:products:42} for a record. Namespace and cache are percent-encoded, so they mean
 * nothing to a key pattern or a hash tag.
 */
public final class KeyLayout {
  /** Divides evenly among 2, 3, 4, 6 or 12 primaries. */
  private static final int CLUSTER_SHARDS = 12;

  public static final int SLOTS = 16_384;
  private static final PercentEscaper ESCAPER = new PercentEscaper("-_.", false);

  private final List<String> tags;
  private final List<String> stateKeys;

  private KeyLayout(List<String> tags) {
    this.tags = tags;
    stateKeys = tags.stream().map(tag -> "tc:{" + tag + "}").toList();
  }

  public static KeyLayout withOneShard(String namespace) {
    return new KeyLayout(List.of(ESCAPER.escape(namespace)));
  }

  /**
   * Returns the layout for a cluster, which keeps a hash tag in the slot that the function tells.
   */
  public static KeyLayout forCluster(String namespace, ToIntFunction<String> slotOf) {
    String name = ESCAPER.escape(namespace);
    return new KeyLayout(
        IntStream.range(0, CLUSTER_SHARDS)
            .mapToObj(shard -> findTag(name, shard, slotOf))
            .toList());
  }

  /** Finds the first tag whose slot lies in the middle half of the shard's share of all slots. */
  private static String findTag(String name, int shard, ToIntFunction<String> slotOf) {
    for (int suffix = 0; ; suffix++) {
      String tag = name + "#" + suffix;
      int quarter = slotOf.applyAsInt(tag) * CLUSTER_SHARDS * 4 / SLOTS;
      if (quarter == shard * 4 + 1 || quarter == shard * 4 + 2) {
        return tag;
      }
    }
  }

  public String tagOf(int shard) {
    return tags.get(shard);
  }

  public int shards() {
    return stateKeys.size();
  }

  public int shardOf(String key) {
    return stateKeys.size() == 1
        ? 0
        : Math.floorMod(Hashing.murmur3_32_fixed().hashString(key, UTF_8).asInt(), shards());
  }

  public String stateKey(int shard) {
    return stateKeys.get(shard);
  }

  /** All databases of a server share their channels, so the name tells them apart. */
  public String channel(int shard, int database) {
    return stateKeys.get(shard) + "@" + database;
  }

  /** Stands for a whole cache in the log and the locks. With a colon it prefixes the records. */
  public String cacheKey(int shard, String cache) {
    return stateKeys.get(shard) + ":" + ESCAPER.escape(cache);
  }

  public static byte[] recordKey(byte[] cacheKey, @Nullable String key) {
    if (key == null) {
      return cacheKey;
    }
    byte[] text = key.getBytes(UTF_8);
    byte[] name = Arrays.copyOf(cacheKey, cacheKey.length + 1 + text.length);
    name[cacheKey.length] = ':';
    System.arraycopy(text, 0, name, cacheKey.length + 1, text.length);
    return name;
  }
}
