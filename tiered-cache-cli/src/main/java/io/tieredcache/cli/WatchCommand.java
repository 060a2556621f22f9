package io.tieredcache.cli;

import static com.google.common.base.Preconditions.checkArgument;

import io.tieredcache.KeyReport.PastChange;
import io.tieredcache.adapter.NamespaceAccess;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "watch", description = "Print each change as it is made, until Ctrl-C.")
final class WatchCommand extends NamespaceCommand {
  private static final long POLL_MILLIS = 200;

  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "CACHE",
      description = "Only the changes of this cache, and of tags.")
  @Nullable String cache;

  @Parameters(index = "1", arity = "0..1", paramLabel = "KEY", description = "Only this key's.")
  @Nullable String key;

  @Option(
      names = "--last",
      paramLabel = "N",
      description = "Start with the last N entries of each shard's log.")
  long last;

  @Option(names = "--count", paramLabel = "N", description = "Stop after N changes.")
  long remaining = Long.MAX_VALUE;

  @Override
  void checkArguments() {
    checkArgument(last >= 0, "--last must be zero or more.");
    checkArgument(remaining > 0, "--count must be positive.");
  }

  @Override
  int run(NamespaceAccess namespace, Console console) throws InterruptedException {
    requireExisting(namespace);
    List<String> spellings = key == null ? List.of() : namespace.spellingsOf(key);
    try (NamespaceAccess.Tail tail = namespace.tail(last)) {
      if (cache != null) {
        warnIfUnknown(cache, namespace, console);
      }
      while (true) {
        tail.poll(change -> print(change, spellings, console), console::warn);
        // An error means that the reader of a pipe has gone.
        if (remaining == 0 || console.out.checkError()) {
          return ExitCode.OK;
        }
        Thread.sleep(POLL_MILLIS);
      }
    }
  }

  private void print(PastChange change, List<String> spellings, Console console) {
    boolean isWanted =
        cache == null
            || change.cache() == null
            || (cache.equals(change.cache())
                && (key == null || change.key() == null || spellings.contains(change.key())));
    if (isWanted && remaining > 0) {
      remaining--;
      String seenAt = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
      Map<String, Object> data = new LinkedHashMap<>(change.toMap());
      data.put("seenAt", seenAt);
      console.print(data, seenAt + "  " + change);
    }
  }
}
