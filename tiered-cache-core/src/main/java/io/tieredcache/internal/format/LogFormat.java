package io.tieredcache.internal.format;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads an entry of the change log: its writer's id, and then a marker and a Redis key for each
 * change. Markers are bytes that UTF-8 never uses, so they also delimit the keys. Only the scripts
 * write entries.
 */
public final class LogFormat {
  /** Precedes a cache's name in an entry that has lost its keys. Version 0.1 reads a clear. */
  static final int SUMMARY_MARKER = 0xff;

  private static final int FIRST_MARKER = 0xf8;
  private static final Kind[] KINDS = Kind.values();

  private LogFormat() {}

  @SuppressWarnings("EnumOrdinal") // The ordinals are the stored format, which golden tests hold.
  public static int markerOf(Kind kind) {
    return FIRST_MARKER + kind.ordinal();
  }

  /** Returns the id of the node that made the changes, or 0 for an import or a lock's expiry. */
  public static long writerOf(byte[] entry) {
    checkArgument(entry.length > Uint48.BYTES, "A log entry is too short");
    return Uint48.read(entry, 0);
  }

  /** Returns whether an entry only names the caches in which some keys changed. */
  public static boolean isSummary(byte[] entry) {
    return (entry[Uint48.BYTES] & 0xff) == SUMMARY_MARKER;
  }

  /**
   * Reads an entry's changes. One of an unknown kind clears its cache, since it may mean anything.
   *
   * @throws IllegalArgumentException if the entry is damaged
   */
  public static List<Change> changesOf(String stateKey, byte[] entry) {
    checkArgument(entry.length > Uint48.BYTES, "A log entry is too short");
    List<Change> changes = new ArrayList<>();
    int prefix = stateKey.length() + 1;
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
          kind < KINDS.length
              ? new Change(KINDS[kind], cache, colon < 0 ? null : name.substring(colon + 1))
              : new Change(Kind.INVALIDATE, cache, null));
    }
    return changes;
  }
}
