package io.tieredcache.internal.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.CallOptions;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Draft;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class AtomicUpdaterTest {
  private final WriteParts parts = new WriteParts();
  private final AtomicUpdater<Integer, String> updater =
      new AtomicUpdater<>(
          parts.cache, parts.node, new ChangeOrder(parts.cache), parts.sender, 30_000);

  @Test
  void l1KeepsNoOlderValueThanAnUpdateHasReturned() {
    parts.writes.put(1, "old", CallOptions::defaults).join();
    parts.l2.gate = new CompletableFuture<>();
    CompletableFuture<String> present = updater.putIfAbsent(parts.cache.asyncCaller(), 1, "mine");

    // Another node puts the key, and this one leaves its entry in place for a refill.
    CacheKey<Integer> key = parts.keys.of(1);
    Draft<String> draft = parts.cache.draft(key, "new", null, List.of(), null);
    parts.store.execute(
        Write.storing(parts.cache, key, draft, Condition.NONE, Change.Kind.PUT).command);
    parts.l1.cancelSlot(1);
    assertThat(parts.inL1(1)).isEqualTo("old");
    parts.l2.gate.complete(null);

    assertThat(present).isCompletedWithValue("new");
    assertThat(parts.inL1(1)).isNotEqualTo("old");
  }
}
