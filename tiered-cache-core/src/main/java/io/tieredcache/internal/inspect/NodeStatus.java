package io.tieredcache.internal.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a node says of itself. It is stored as a URL's query, so later versions can add fields.
 *
 * @param lagMillis how long ago the node last knew that it had missed no change
 * @param l1Entries the size of each cache's L1
 */
public record NodeStatus(
    String name,
    String version,
    boolean isClosed,
    long uptimeMillis,
    long lagMillis,
    List<String> degraded,
    Map<String, Long> l1Entries) {

  /** The version of this library, which a test compares with the build's. */
  public static final String VERSION = "0.2.0";

  /** Caches that would make the text longer are left out. */
  private static final int MAX_LENGTH = 4_096;

  private static final String CACHE_PREFIX = "cache.";

  /** Keeps only the name, so that the changes which a node has made can still be attributed. */
  public static NodeStatus closed(String name) {
    return new NodeStatus(name, VERSION, true, 0, 0, List.of(), Map.of());
  }

  public String format() {
    StringBuilder text =
        new StringBuilder("name=" + URLEncoder.encode(name, UTF_8))
            .append("&version=" + version + "&closed=" + isClosed)
            .append("&uptime=" + uptimeMillis + "&lag=" + lagMillis)
            .append("&degraded=" + String.join(",", degraded));
    l1Entries.forEach(
        (cache, entries) -> {
          String field = "&" + CACHE_PREFIX + URLEncoder.encode(cache, UTF_8) + "=" + entries;
          if (text.length() + field.length() <= MAX_LENGTH) {
            text.append(field);
          }
        });
    return text.toString();
  }

  /** Returns null if the text is damaged. */
  static @Nullable NodeStatus parse(String text) {
    try {
      Map<String, String> fields = Splitter.on('&').withKeyValueSeparator('=').split(text);
      Map<String, Long> l1Entries = new HashMap<>();
      fields.forEach(
          (field, value) -> {
            if (field.startsWith(CACHE_PREFIX)) {
              String cache = URLDecoder.decode(field.substring(CACHE_PREFIX.length()), UTF_8);
              l1Entries.put(cache, numberOf(value));
            }
          });
      return new NodeStatus(
          URLDecoder.decode(fields.getOrDefault("name", ""), UTF_8),
          fields.getOrDefault("version", ""),
          Boolean.parseBoolean(fields.get("closed")),
          numberOf(fields.getOrDefault("uptime", "")),
          numberOf(fields.getOrDefault("lag", "")),
          Splitter.on(',').omitEmptyStrings().splitToList(fields.getOrDefault("degraded", "")),
          l1Entries);
    } catch (IllegalArgumentException damaged) {
      return null;
    }
  }

  private static long numberOf(String text) {
    return Objects.requireNonNullElse(Longs.tryParse(text), 0L);
  }
}
