package io.tieredcache.hibernate.internal.transaction;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What one session has loaded and will cache. Within a transaction it waits for the commit, so that
 * nothing uncommitted is cached even if it was written behind Hibernate's back. Until then, only
 * that transaction gets hits on it.
 */
public final class LoadBuffer {
  /** The most entries that one transaction caches. A query result counts once per KiB. */
  static final int MAX_HELD = 10_000;

  private static final int MAX_IN_FLIGHT = 1_000;

  /** Starts to store one entry. */
  public record Fill(RegionStore<?> store, String key, Supplier<CompletableFuture<?>> start) {}

  /** A value that the session has loaded, and the test of whether it has been written since. */
  record Loaded(Fill fill, Object value, int weight, BooleanSupplier isCurrent) {}

  private record Slot(RegionStore<?> store, String key) {
    static Slot of(Fill fill) {
      return new Slot(fill.store(), fill.key());
    }
  }

  private final Map<Slot, Loaded> held = new LinkedHashMap<>();
  private final Map<Slot, CompletableFuture<?>> inFlight = new HashMap<>();
  private int heldWeight;

  /** Keeps a load for the commit, if there is room. */
  boolean hold(Loaded loaded) {
    Slot slot = Slot.of(loaded.fill());
    if (heldWeight >= MAX_HELD && !held.containsKey(slot)) {
      return false;
    }
    Loaded earlier = held.put(slot, loaded);
    heldWeight += loaded.weight() - (earlier == null ? 0 : earlier.weight());
    return true;
  }

  boolean isHolding() {
    return !held.isEmpty();
  }

  /** Returns the value that is held for the key. If one was sent instead, this waits for it. */
  @Nullable Object find(RegionStore<?> store, String key) {
    Slot slot = new Slot(store, key);
    await(slot);
    Loaded loaded = held.get(slot);
    return loaded != null && loaded.isCurrent().getAsBoolean() ? loaded.value() : null;
  }

  void send(Fill fill) {
    Slot slot = Slot.of(fill);
    await(slot);
    if (inFlight.size() == MAX_IN_FLIGHT) {
      await();
    }
    inFlight.put(
        slot,
        CompletableFuture.completedFuture(fill)
            .thenCompose(each -> each.start().get())
            .exceptionally(
                failure -> {
                  if (failure.getCause() instanceof IllegalArgumentException refusal) {
                    fill.store().warnOfUncacheable(refusal);
                  }
                  return null;
                }));
  }

  /** Sends or drops what was held. */
  void end(boolean committed) {
    if (committed) {
      held.values().forEach(loaded -> send(loaded.fill()));
    }
    held.clear();
    heldWeight = 0;
  }

  /** Waits for all together, so that the next transaction finds them on any node. */
  void await() {
    inFlight.values().forEach(CompletableFuture::join);
    inFlight.clear();
  }

  private void await(Slot slot) {
    CompletableFuture<?> sent = inFlight.remove(slot);
    if (sent != null) {
      sent.join();
    }
  }
}
