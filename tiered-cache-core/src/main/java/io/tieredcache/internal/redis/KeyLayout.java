package io.tieredcache.internal.redis;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.net.PercentEscaper;
import io.tieredcache.internal.format.Uint48;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.redisson.connection.CRC16;

/**
 * The names of a namespace's keys: {@code tc:{shop}} for a shard's state, and {@code
 * tc:{shop}:products:42} for a record. Namespace and cache are percent-encoded, so they mean
 * nothing to a key pattern or a hash tag.
 */
final class KeyLayout {
  /** Divides evenly among 2, 3, 4, 6 or 12 primaries. */
  static final int CLUSTER_SHARDS = 12;

  /**
   * In the log, a key follows a marker of its change: this plus the kind. UTF-8 has none of them.
   */
  private static final int FIRST_MARKER = 0xf8;

  /** Precedes a cache's name in an entry that has lost its keys. Older nodes read it as a clear. */
  private static final byte SUMMARY_MARKER = (byte) 0xff;

  private static final int SLOTS = 16_384;
  private static final PercentEscaper ESCAPER = new PercentEscaper("-_.", false);
  private static final Kind[] KINDS = Kind.values();

  private final String[] stateKeys;

  KeyLayout(String namespace, boolean cluster) {
    String name = ESCAPER.escape(namespace);
    stateKeys = new String[cluster ? CLUSTER_SHARDS : 1];
    Arrays.setAll(stateKeys, shard -> "tc:{" + (cluster ? tag(name, shard) : name) + "}");
  }

  /** Finds the first tag whose slot lies in the middle half of the shard's share of all slots. */
  private static String tag(String name, int shard) {
    for (int suffix = 0; ; suffix++) {
      String tag = name + "#" + suffix;
      int quarter = slotOfTag(tag) * CLUSTER_SHARDS * 4 / SLOTS;
      if (quarter == shard * 4 + 1 || quarter == shard * 4 + 2) {
        return tag;
      }
    }
  }

  private static int slotOfTag(String tag) {
    return CRC16.crc16(tag.getBytes(UTF_8)) % SLOTS;
  }

  /** Returns the slot that a cluster keeps the shard in. */
  int slotOf(int shard) {
    String key = stateKeys[shard];
    return slotOfTag(key.substring(key.indexOf('{') + 1, key.length() - 1));
  }

  int shards() {
    return stateKeys.length;
  }

  int shardOf(String key) {
    return stateKeys.length == 1
        ? 0
        : Math.floorMod(Hashing.murmur3_32_fixed().hashString(key, UTF_8).asInt(), shards());
  }

  String stateKey(int shard) {
    return stateKeys[shard];
  }

  /** Stands for a whole cache in the log and the locks. With a colon it prefixes the records. */
  String cacheKey(int shard, String cache) {
    return stateKeys[shard] + ":" + ESCAPER.escape(cache);
  }

  @SuppressWarnings("EnumOrdinal") // The ordinals are the stored format, which golden tests hold.
  static byte markerOf(Kind kind) {
    return (byte) (FIRST_MARKER + kind.ordinal());
  }

  static byte[] recordKey(byte[] cacheKey, @Nullable String key) {
    if (key == null) {
      return cacheKey;
    }
    byte[] text = key.getBytes(UTF_8);
    byte[] name = Arrays.copyOf(cacheKey, cacheKey.length + 1 + text.length);
    name[cacheKey.length] = ':';
    System.arraycopy(text, 0, name, cacheKey.length + 1, text.length);
    return name;
  }

  /** Returns whether a log entry only names the caches in which some keys changed. */
  static boolean isSummary(byte[] entry) {
    return entry[Uint48.BYTES] == SUMMARY_MARKER;
  }

  /**
   * Reads the changes of a log entry, which start after its writer's id.
   *
   * @throws IllegalArgumentException if the entry is damaged
   */
  List<Change> changesOf(int shard, byte[] entry) {
    checkArgument(entry.length > Uint48.BYTES, "A log entry is too short");
    List<Change> changes = new ArrayList<>();
    int prefix = stateKeys[shard].length() + 1;
    String escaped = "";
    String cache = "";
    for (int start = Uint48.BYTES, end; start < entry.length; start = end) {
      end = start + 1;
      while (end < entry.length && (entry[end] & 0xff) < FIRST_MARKER) {
        end++;
      }
      int kind = (entry[start] & 0xff) - FIRST_MARKER;
      checkArgument(kind >= 0 && end - start - 1 > prefix, "A log entry is damaged");
      String name = new String(entry, start + 1 + prefix, end - start - 1 - prefix, UTF_8);
      int colon = name.indexOf(':');
      int cacheEnd = colon < 0 ? name.length() : colon;
      if (cacheEnd != escaped.length() || !name.startsWith(escaped)) {
        escaped = name.substring(0, cacheEnd);
        cache = URLDecoder.decode(escaped, UTF_8);
      }
      changes.add(
          new Change(
              kind < KINDS.length ? KINDS[kind] : Kind.INVALIDATE,
              cache,
              colon < 0 ? null : name.substring(colon + 1)));
    }
    return changes;
  }
}
