package io.tieredcache.internal.inspect;

import static io.tieredcache.internal.inspect.ReportText.size;
import static io.tieredcache.internal.inspect.ReportText.span;

import io.tieredcache.NamespaceReport;
import io.tieredcache.internal.runtime.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A namespace's report, and its text. */
record NamespaceSnapshot(
    String namespace,
    List<CacheUsage> caches,
    List<LiveNode> nodes,
    Memory memory,
    boolean complete,
    @Nullable String redisFailure)
    implements NamespaceReport {

  record CacheRow(String name, long l1Entries, long fresh, long backups, long bytes)
      implements CacheUsage {

    CacheRow plus(CacheRow more) {
      return new CacheRow(
          name,
          l1Entries + more.l1Entries,
          fresh + more.fresh,
          backups + more.backups,
          bytes + more.bytes);
    }
  }

  record NodeRow(
      String name,
      String id,
      String version,
      Duration uptime,
      Duration lastSeen,
      Duration lag,
      List<String> degraded)
      implements LiveNode {}

  record Sizes(long recordBytes, long logBytes, long serverUsedBytes, long serverMaxBytes)
      implements Memory {}

  @Override
  public Map<String, Object> toMap() {
    return ReportMaps.of(this);
  }

  @Override
  public String toString() {
    String title = "Namespace " + Text.quote(namespace);
    return String.join("\n\n", title, nodeTable(), cacheTable(), describeMemory());
  }

  private String nodeTable() {
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("NODE", "VERSION", "UPTIME", "LAST SEEN", "LAG", "DEGRADED"));
    for (LiveNode node : nodes) {
      rows.add(
          List.of(
              node.name(),
              node.version(),
              span(node.uptime()),
              span(node.lastSeen()) + " ago",
              span(node.lag()),
              node.degraded().isEmpty() ? "-" : String.join(", ", node.degraded())));
    }
    return nodes.isEmpty() ? "No node has reported in the last minute." : ReportText.table(rows);
  }

  private String cacheTable() {
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("CACHE", "IN L1", "FRESH", "BACKUPS", "SIZE"));
    for (CacheUsage cache : caches) {
      rows.add(
          List.of(
              cache.name(),
              Long.toString(cache.l1Entries()),
              Long.toString(cache.fresh()),
              Long.toString(cache.backups()),
              size(cache.bytes())));
    }
    return caches.isEmpty() ? "No cache was found." : ReportText.table(rows);
  }

  private String describeMemory() {
    if (redisFailure != null) {
      return "Redis cannot be read: " + redisFailure;
    }
    String text =
        "Records take %s, and the change log %s."
            .formatted(size(memory.recordBytes()), size(memory.logBytes()));
    if (memory.serverUsedBytes() > 0) {
      long max = memory.serverMaxBytes();
      String limit = max == 0 ? ", and has no limit." : " of " + size(max) + ".";
      text += " Redis uses " + size(memory.serverUsedBytes()) + limit;
    }
    return complete
        ? text
        : text + "\nNot all records were counted: the scan reached its limit, or SCAN is denied.";
  }
}
