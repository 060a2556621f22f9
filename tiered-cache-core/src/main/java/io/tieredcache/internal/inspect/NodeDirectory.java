package io.tieredcache.internal.inspect;

import static java.util.Comparator.comparing;

import io.tieredcache.NamespaceReport.LiveNode;
import io.tieredcache.internal.l2.L2Reader.Registration;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The nodes that have registered, by the id that their changes have in the log. */
final class NodeDirectory {
  private static final long OVERDUE_MILLIS = Registrar.INTERVAL_MILLIS * 3 / 2;

  /** A node that has fallen silent stays listed for a while, since it may still be serving. */
  private static final long LISTED_MILLIS = 60_000;

  private record Known(long id, long ageMillis, NodeStatus status) {}

  private final Map<Long, Known> nodes = new HashMap<>();

  NodeDirectory(List<Registration> registrations, @Nullable LocalNode local) {
    for (Registration registration : registrations) {
      NodeStatus status = NodeStatus.parse(registration.status());
      if (status != null) {
        add(new Known(registration.id(), registration.ageMillis(), status));
      }
    }
    if (local != null) {
      add(new Known(local.id(), 0, local.status()));
    }
  }

  private void add(Known node) {
    nodes.put(node.id, node);
  }

  boolean knows(long id) {
    return nodes.containsKey(id);
  }

  String nameOf(long id) {
    Known node = nodes.get(id);
    return node == null ? hex(id) : node.status.name();
  }

  List<LiveNode> liveNodes() {
    return live().map(NodeDirectory::describe).sorted(comparing(LiveNode::name)).toList();
  }

  /** Returns the size of each cache's L1, summed over the live nodes. */
  Map<String, Long> l1Entries() {
    Map<String, Long> sums = new HashMap<>();
    live().forEach(node -> node.status.l1Entries().forEach((c, n) -> sums.merge(c, n, Long::sum)));
    return sums;
  }

  private Stream<Known> live() {
    return nodes.values().stream()
        .filter(node -> !node.status.isClosed() && node.ageMillis < LISTED_MILLIS);
  }

  private static LiveNode describe(Known node) {
    NodeStatus status = node.status;
    long silence = node.ageMillis > OVERDUE_MILLIS ? node.ageMillis : 0;
    return new NamespaceSnapshot.NodeRow(
        status.name(),
        hex(node.id),
        status.version(),
        Duration.ofMillis(status.uptimeMillis() + node.ageMillis),
        Duration.ofMillis(node.ageMillis),
        Duration.ofMillis(status.lagMillis() + silence),
        status.degraded());
  }

  private static String hex(long id) {
    return "%012x".formatted(id);
  }
}
