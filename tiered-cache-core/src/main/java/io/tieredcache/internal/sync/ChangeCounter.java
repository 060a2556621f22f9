package io.tieredcache.internal.sync;

import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Name;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Counts changes by the key or whole cache that they name. Reading it takes no lock. */
final class ChangeCounter {
  private final Map<Name, Integer> counts = new ConcurrentHashMap<>();
  private final AtomicInteger total = new AtomicInteger();

  int total() {
    return total.get();
  }

  void add(String cache, @Nullable String key, int step) {
    counts.merge(new Name(cache, key), step, (a, b) -> a + b == 0 ? null : a + b);
    total.addAndGet(step);
  }

  void addIfChange(Command command, int step) {
    if (command.loggedAs() != null) {
      add(command.cache(), command.key(), step);
    }
  }

  /** Returns whether a counted change may concern what the command does. */
  boolean overlaps(Command command) {
    return total() > 0
        && (command.key() == null
            || counts.containsKey(new Name(command.cache(), command.key()))
            || counts.containsKey(new Name(command.cache(), null)));
  }
}
