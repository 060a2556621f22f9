package io.tieredcache.internal.sync;

import io.tieredcache.internal.util.Tokens;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Imports changes a second time, after a delay. That removes what was loaded meanwhile from a
 * database replica that had not caught up yet.
 */
final class Repeater {
  private final Follower follower;
  private final SyncContext context;
  private final AtomicInteger waiting = new AtomicInteger();

  Repeater(Follower follower, SyncContext context) {
    this.follower = follower;
    this.context = context;
  }

  void repeatLater(List<Change> imported) {
    if (context.settings.repeatMillis() == 0 || imported.isEmpty()) {
      return;
    }
    // Past the bound, whole caches stand in for their keys.
    boolean overflows = waiting.get() > Backlog.MAX_CHANGES / 2;
    List<Change> changes =
        imported.stream()
            .map(c -> new Change(Change.Kind.INVALIDATE, c.cache(), overflows ? null : c.key()))
            .distinct()
            .toList();
    waiting.addAndGet(changes.size());
    context.clock.after(
        context.settings.repeatMillis(),
        () -> {
          waiting.addAndGet(-changes.size());
          long id = Tokens.next();
          follower.owe(Backlog.Source.local(id), new Event(0, 0, id, 0, changes), changes);
          follower.rounds.request();
        });
  }
}
