package io.tieredcache.internal.sync;

import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Tokens;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * Imports changes a second time, after a delay. That removes what was loaded meanwhile from a
 * database replica that had not caught up yet.
 */
final class ImportRepeater {
  private final Clock clock;
  private final long delayMillis;
  private final int maxWaiting;
  private final AtomicInteger waiting = new AtomicInteger();

  ImportRepeater(Clock clock, SyncSettings settings) {
    this.clock = clock;
    this.delayMillis = settings.repeatMillis();
    this.maxWaiting = settings.limits().backlogChanges() / 2;
  }

  void repeatLater(List<Change> imported, Consumer<Event> importAgain) {
    if (delayMillis == 0 || imported.isEmpty()) {
      return;
    }
    // Past the bound, a clear of each cache replaces its keys.
    boolean overflows = waiting.get() > maxWaiting;
    List<Change> changes =
        imported.stream()
            .map(c -> new Change(Change.Kind.INVALIDATE, c.cache(), overflows ? null : c.key()))
            .distinct()
            .toList();
    waiting.addAndGet(changes.size());
    clock.after(
        delayMillis,
        () -> {
          waiting.addAndGet(-changes.size());
          importAgain.accept(new Event(0, 0, Tokens.next(), 0, changes));
        });
  }
}
