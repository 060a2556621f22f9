package io.tieredcache.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.Lookup.Source;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l2.Op;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Does for a caller that read the origin itself, and failed, what {@link Load} does for a loader:
 * an outage is answered from the backup, and any other exception ends the backup.
 */
final class ReportedFailure<K, V> {
  private final Engine<K, V> engine;
  private final K key;
  private final String text;

  ReportedFailure(Engine<K, V> engine, K key) {
    this.engine = engine;
    this.text = engine.textOf(key);
    this.key = engine.keys.own(key, text);
  }

  CompletableFuture<@Nullable V> answer(Throwable thrown) {
    boolean outage = engine.outages.test(thrown);
    long sentAt = engine.clock.now();
    Op peek = Op.peek(engine.name, text);
    CompletableFuture<Void> peeked = new CompletableFuture<>();
    engine.shared.execute(List.of(peek), () -> peeked.complete(null));
    return peeked.thenComposeAsync(
        unused -> {
          Entry<V> copy = newestCopy(peek, sentAt);
          if (copy == null) {
            return completedFuture(null);
          }
          return outage ? completedFuture(serve(copy)) : end(copy);
        },
        engine.node.steps);
  }

  private @Nullable Entry<V> newestCopy(Op peek, long sentAt) {
    Found<V> found = peek.status == Op.Status.FAILED ? null : engine.values.read(key, peek, sentAt);
    Entry<V> copy = found != null ? found.entry() : engine.local.find(key);
    return copy != null && copy.hasValue() && sentAt < copy.deadline() + engine.lifetimes.kept
        ? copy
        : null;
  }

  private @Nullable V serve(Entry<V> copy) {
    engine.counters.countRead(Source.BACKUP);
    return engine.values.valueOf(copy);
  }

  /** A fresh value is another caller's, who may have read the origin later. */
  private CompletableFuture<@Nullable V> end(Entry<V> copy) {
    return engine.clock.now() < copy.deadline()
        ? completedFuture(null)
        : engine.writes.invalidateNow(List.of(key)).thenApply(ended -> null);
  }
}
