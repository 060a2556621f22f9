package io.tieredcache.testkit;

import java.util.List;

/** Replication among the nodes of a Sentinel group or a cluster. Skips dead and frozen nodes. */
final class Replication {
  private Replication() {}

  static List<RedisServer> running(List<RedisServer> nodes) {
    return nodes.stream().filter(RedisServer::isRunning).toList();
  }

  static boolean isPrimary(RedisServer node) {
    return node.info("role").equals("master");
  }

  static List<RedisServer> replicasOf(RedisServer primary, List<RedisServer> nodes) {
    String port = Integer.toString(primary.port());
    return running(nodes).stream().filter(node -> node.info("master_port").equals(port)).toList();
  }

  /**
   * Drops the replica's connection and makes its next logins fail. A proxy would not do: Sentinel
   * and Cluster both point a replica back at its primary's true address.
   */
  static void cut(RedisServer replica) {
    logInAs(replica, "nobody");
    replica.command("CLIENT", "KILL", "TYPE", "master");
  }

  static void restore(List<RedisServer> nodes) {
    for (RedisServer node : running(nodes)) {
      logInAs(node, "");
      node.command("CONFIG", "REWRITE"); // Sentinel may have saved the cut to the file.
    }
  }

  /** Waits until the replica has everything that the primary holds now. */
  static void awaitCaughtUp(RedisServer replica, RedisServer primary) {
    long offset = Long.parseLong(primary.info("master_repl_offset"));
    Blocking.until(
        replica + " to catch up with " + primary,
        () ->
            replica.info("master_port").equals(Integer.toString(primary.port()))
                && replica.info("master_link_status").equals("up")
                && Long.parseLong(replica.info("master_repl_offset")) >= offset);
  }

  private static void logInAs(RedisServer replica, String user) {
    replica.command("CONFIG", "SET", "masteruser", user);
    replica.command("CONFIG", "SET", "masterauth", user);
  }
}
