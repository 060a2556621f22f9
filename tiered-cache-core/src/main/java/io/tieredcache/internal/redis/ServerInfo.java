package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.internal.redis.transport.WireCommand;

/**
 * A reply to {@code INFO}. Services leave out fields, and access rules deny the command, so every
 * field may be missing.
 */
record ServerInfo(String text) {
  static final ServerInfo NONE = new ServerInfo("");

  /** Reads an answered command. */
  static ServerInfo of(WireCommand info) {
    return info.result() instanceof byte[] bytes ? new ServerInfo(new String(bytes, UTF_8)) : NONE;
  }

  /** Changes with every restart and failover, and also when a primary gets its first replica. */
  String replicationId() {
    return field("master_replid");
  }

  /** Changes with every restart. */
  String runId() {
    return field("run_id");
  }

  boolean isReplica() {
    return field("role").equals("slave") || field("role").equals("replica");
  }

  /** A promoted replica keeps the id of its former primary as a second one. */
  boolean mayHaveBeenReplica() {
    return !field("master_replid2").matches("0+");
  }

  /** Returns 0 if it is unknown. */
  long usedBytes() {
    return number("used_memory");
  }

  /** Returns 0 if there is no limit, or it is unknown. */
  long maxBytes() {
    return number("maxmemory");
  }

  /** Returns whether the server makes room by itself when it reaches its limit. */
  boolean evicts() {
    return maxBytes() > 0 && evictionPolicy().matches("(allkeys|volatile)-.*");
  }

  /** Returns an empty text if it is unknown. */
  String evictionPolicy() {
    return field("maxmemory_policy");
  }

  private long number(String name) {
    String value = field(name);
    return value.matches("\\d{1,18}") ? Long.parseLong(value) : 0;
  }

  private String field(String name) {
    String prefix = name + ":";
    return text.lines()
        .filter(line -> line.startsWith(prefix))
        .map(line -> line.substring(prefix.length()))
        .findFirst()
        .orElse("");
  }
}
