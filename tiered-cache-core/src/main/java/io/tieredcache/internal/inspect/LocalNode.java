package io.tieredcache.internal.inspect;

import com.google.common.base.Suppliers;
import io.tieredcache.Health;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The node on which an inspection runs.
 *
 * @param id the writer's id that its changes have in the log
 * @param name may block at its first call
 */
public record LocalNode(
    long id,
    Supplier<String> name,
    Node parts,
    Supplier<List<LocalCache<?, ?>>> caches,
    Supplier<Health> health) {

  /** Looks the host's name up only when it is needed, since that can take seconds. */
  public static Supplier<String> nameOr(@Nullable String chosen) {
    return chosen != null
        ? () -> chosen
        : Suppliers.memoize(() -> ProcessHandle.current().pid() + "@" + hostName());
  }

  public static String hostName() {
    try {
      return InetAddress.getLocalHost().getHostName();
    } catch (UnknownHostException e) {
      return "unknown";
    }
  }

  @Nullable LocalCache<?, ?> cache(String cacheName) {
    return caches.get().stream().filter(c -> c.name.equals(cacheName)).findAny().orElse(null);
  }

  NodeStatus status() {
    Map<String, Long> l1Entries = new TreeMap<>();
    caches.get().forEach(cache -> l1Entries.put(cache.name, cache.l1.estimatedSize()));
    List<String> degraded =
        health.get().problems().stream().map(problem -> problem.part().name()).distinct().toList();
    String ownName = name.get();
    long now = parts.now();
    long lag = Math.max(0, now - Math.max(0, parts.feed().confirmedAt()));
    return new NodeStatus(ownName, NodeStatus.VERSION, false, now, lag, degraded, l1Entries);
  }
}
