package io.tieredcache.internal.redis;

import static io.tieredcache.spi.Finding.failure;
import static io.tieredcache.spi.Finding.ok;
import static io.tieredcache.spi.Finding.warning;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import io.tieredcache.StoreException;
import io.tieredcache.internal.format.KeyLayout;
import io.tieredcache.internal.redis.transport.PlainClient;
import io.tieredcache.internal.redis.transport.RedisErrors;
import io.tieredcache.internal.redis.transport.WireCommand;
import io.tieredcache.internal.redis.transport.WireCommand.Verb;
import io.tieredcache.internal.runtime.Tokens;
import io.tieredcache.spi.Finding;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Checks each primary for what docs/deployments.md and docs/operations.md ask of it. It tries the
 * commands on a key and a channel that no node uses.
 */
final class RedisCheck {
  private static final String CONNECTION = "Redis connection";
  private static final String PERMISSIONS = "Redis permissions";
  private static final String CHANNELS = "Redis channels";
  private static final String POLICY = "Redis eviction policy";
  private static final String BEST_POLICY = "Set maxmemory-policy to volatile-lru or volatile-lfu.";

  private final PlainClient client;
  private final KeyLayout layout;

  /** The primaries of a cluster mostly give the same findings. */
  private final Set<Finding> findings = new LinkedHashSet<>();

  private RedisCheck(PlainClient client, KeyLayout layout) {
    this.client = client;
    this.layout = layout;
  }

  static List<Finding> run(Supplier<PlainClient> clients, KeyLayout layout) {
    try (PlainClient client = clients.get()) {
      RedisCheck check = new RedisCheck(client, layout);
      RedisReader reader = new RedisReader(client, layout);
      reader.oneShardOfEachPrimary().forEach(shard -> check.primary(shard, reader.slotOf(shard)));
      return List.copyOf(check.findings);
    } catch (StoreException e) {
      String remedy =
          RedisErrors.isRefusal(e)
              ? "Check the user, the password and the database, and allow +ping and +select."
              : "Check the address, that Redis is running, and whether it needs rediss:// for TLS.";
      return List.of(failure(CONNECTION, "Redis cannot be used: " + e.getMessage(), remedy));
    }
  }

  private void primary(int shard, int slot) {
    ServerInfo role = info(slot, "replication");
    findings.add(
        role.isReplica()
            ? failure(CONNECTION, "The server is a replica.", "Give the address of its primary.")
            : ok(CONNECTION, "Redis answers."));
    String unused = layout.stateKey(shard) + "+" + Tokens.next();
    findings.add(neededCommands(slot, unused));
    if (refusalOf(slot, () -> Verb.SCAN.with(0, "MATCH", unused, "COUNT", 1)) != null) {
      String detail = "SCAN is denied, so cleared records and old backups are never freed.";
      findings.add(warning(PERMISSIONS, detail, "Add +scan to the user's rules."));
    }
    if (refusalOf(slot, () -> Verb.CLIENT.with("ID")) != null) {
      String detail = "CLIENT ID is denied, so each read also runs a script.";
      findings.add(warning(PERMISSIONS, detail, "Add +client|id to the user's rules."));
    }
    if (role.equals(ServerInfo.NONE)) {
      String detail = "INFO is denied, so a failover is harder to notice, and memory is unknown.";
      findings.add(warning(PERMISSIONS, detail, "Add +info to the user's rules."));
    }
    findings.add(memory(info(slot, "memory")));
    findings.add(channels(slot, layout.stateKey(shard) + "@check"));
  }

  private ServerInfo info(int slot, String section) {
    return ServerInfo.of(client.ask(slot, () -> Verb.INFO.with(section)));
  }

  private Finding neededCommands(int slot, String unused) {
    WireCommand probe = client.ask(slot, () -> Verb.EVAL.with(Script.CHECK.source, 1, unused));
    Throwable error = probe.error();
    if (error != null) {
      return failure(
          PERMISSIONS,
          "A script cannot run on the namespace's keys: " + RedisErrors.textOf(error),
          "Add +eval +evalsha ~" + prefix() + "* to the user's rules.");
    }
    List<String> refused = new ArrayList<>();
    if (probe.result() instanceof byte[] names && names.length > 0) {
      refused.addAll(List.of(new String(names, UTF_8).split(" ", -1)));
    }
    if (refusalOf(slot, () -> Verb.EVALSHA.with(Script.CHECK.sha, 1, unused)) != null) {
      refused.add("EVALSHA");
    }
    return refused.isEmpty()
        ? ok(PERMISSIONS, "All commands that the cache needs are allowed.")
        : failure(
            PERMISSIONS,
            "Redis refuses " + String.join(", ", refused) + ".",
            "Add +" + Ascii.toLowerCase(String.join(" +", refused)) + " to the user's rules.");
  }

  private Finding channels(int slot, String channel) {
    boolean sharded = layout.shards() > 1;
    String refusal =
        refusalOf(slot, () -> (sharded ? Verb.SPUBLISH : Verb.PUBLISH).with(channel, ""));
    try {
      if (refusal == null) {
        client.subscribe(slot, channel, sharded);
        return ok(CHANNELS, "Redis can tell the nodes of each change.");
      }
    } catch (StoreException e) {
      refusal = e.getMessage();
    }
    String commands = sharded ? "+spublish +ssubscribe" : "+publish +subscribe";
    return warning(
        CHANNELS,
        "Nodes hear of changes only from Kafka, or within half a second: " + refusal,
        "Add %s &%s to the user's rules. It also takes RESP3%s."
            .formatted(
                commands, prefix() + (sharded ? "*@*" : "@*"), sharded ? " and Redis 7" : ""));
  }

  /** Returns what the names of all shards start with. */
  private String prefix() {
    String first = layout.stateKey(0);
    return layout.shards() > 1 ? first.substring(0, first.lastIndexOf('#') + 1) : first;
  }

  private static Finding memory(ServerInfo info) {
    String policy = info.evictionPolicy();
    if (policy.isEmpty()) {
      String remedy = "Make sure that Redis has a maxmemory. " + BEST_POLICY;
      return warning(POLICY, "Redis does not tell its limit and policy.", remedy);
    } else if (info.maxBytes() == 0) {
      String detail = "Redis has no maxmemory, so it can grow until the system ends it.";
      return warning(POLICY, detail, "Set maxmemory. " + BEST_POLICY);
    } else if (!info.evicts() && info.usedBytes() >= info.maxBytes()) {
      String detail = "Redis is full and evicts nothing, so no new value is shared.";
      return failure(POLICY, detail, BEST_POLICY);
    } else if (!info.evicts()) {
      String detail = "With " + policy + ", no new value is shared once Redis is full.";
      return warning(POLICY, detail, BEST_POLICY);
    } else if (!policy.matches(".*-l(ru|fu)")) {
      return warning(POLICY, "With " + policy + ", even popular records are evicted.", BEST_POLICY);
    }
    return ok(POLICY, "With " + policy + ", the least used records are evicted.");
  }

  private @Nullable String refusalOf(int slot, Supplier<WireCommand> command) {
    Throwable error = client.ask(slot, command).error();
    return error != null && RedisErrors.isRefusal(error) ? RedisErrors.textOf(error) : null;
  }
}
