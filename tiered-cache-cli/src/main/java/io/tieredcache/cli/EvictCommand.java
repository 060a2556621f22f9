package io.tieredcache.cli;

import static com.google.common.base.Preconditions.checkArgument;
import static io.tieredcache.adapter.Messages.quote;
import static java.util.stream.Collectors.joining;

import io.tieredcache.StoreException;
import io.tieredcache.adapter.Messages;
import io.tieredcache.adapter.NamespaceAccess;
import io.tieredcache.adapter.NamespaceAccess.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "evict",
    description = "Invalidate keys, tags or a whole cache, in Redis and in every node's L1.")
final class EvictCommand extends NamespaceCommand {
  @Parameters(index = "0", arity = "0..1", paramLabel = "CACHE", description = "The cache's name.")
  @Nullable String cache;

  @Parameters(index = "1..*", paramLabel = "KEY", description = "The text of each key.")
  List<String> keys = new ArrayList<>();

  @Option(names = "--all", description = "Clear the cache.")
  boolean all;

  @Option(names = "--tag", paramLabel = "TAG", description = "Invalidate a tag, in all caches.")
  List<String> tags = new ArrayList<>();

  /** A missing key, as from an empty variable in a script, must not clear the cache. */
  @Override
  void checkArguments() {
    checkArgument(
        cache == null ? !tags.isEmpty() && !all : tags.isEmpty() && all == keys.isEmpty(),
        "Give one of these: CACHE KEY..., CACHE --all, or --tag TAG.");
  }

  @Override
  int run(NamespaceAccess namespace, Console console) {
    String name = cache;
    try {
      requireExisting(namespace);
      if (name != null) {
        warnIfUnknown(name, namespace, console);
      }
    } catch (StoreException e) {
      if (!namespace.hasBus()) {
        throw e;
      }
    }
    if (name == null) {
      return report(namespace.invalidateTags(tags), "tag " + list(tags), console);
    }
    String ofCache = " of cache " + quote(name);
    return all
        ? report(namespace.clear(name), "all" + ofCache, console)
        : report(namespace.invalidate(name, keys), "key " + list(keys) + ofCache, console);
  }

  private static String list(List<String> names) {
    return names.stream().map(Messages::quote).collect(joining(", "));
  }

  private static int report(Outcome outcome, String what, Console console) {
    if (outcome.busFailure() != null) {
      console.warn("Kafka has not confirmed the eviction: " + outcome.busFailure());
    }
    if (!outcome.onBus()) {
      requireRead(outcome.redisFailure());
    } else if (!outcome.inRedis()) {
      console.warn("Redis has not confirmed the eviction: " + outcome.redisFailure());
    }
    String where = outcome.inRedis() ? outcome.onBus() ? "Redis and Kafka" : "Redis" : "Kafka";
    console.print(
        Map.of("evicted", what, "redis", outcome.inRedis(), "kafka", outcome.onBus()),
        "Evicted " + what + " through " + where + ".");
    return outcome.inRedis() && outcome.busFailure() == null ? ExitCode.OK : ExitCode.PROBLEM;
  }
}
