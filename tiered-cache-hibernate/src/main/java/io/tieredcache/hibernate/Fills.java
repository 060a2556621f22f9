package io.tieredcache.hibernate;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * What one session has loaded and will cache. Within a transaction it waits for the commit, so that
 * nothing uncommitted is cached even if it was written behind Hibernate's back.
 */
final class Fills {
  /** The most entries that one transaction caches. A query result counts once per KiB. */
  static final int MAX_HELD = 10_000;

  private static final int MAX_IN_FLIGHT = 1_000;

  /** Starts to store one entry. */
  record Fill(Store<?> store, int weight, Supplier<CompletableFuture<?>> start) {}

  private final List<Fill> held = new ArrayList<>();
  private final List<CompletableFuture<?>> inFlight = new ArrayList<>();
  private int heldWeight;

  /** Keeps a fill for the commit, if there is room. */
  boolean hold(Fill fill) {
    if (heldWeight >= MAX_HELD) {
      return false;
    }
    heldWeight += fill.weight();
    return held.add(fill);
  }

  boolean isHolding() {
    return !held.isEmpty();
  }

  void send(Fill fill) {
    if (inFlight.size() == MAX_IN_FLIGHT) {
      await();
    }
    CompletableFuture<?> started;
    try {
      started = fill.start().get();
    } catch (RuntimeException e) {
      started = CompletableFuture.failedFuture(e);
    }
    inFlight.add(
        started.exceptionally(
            failure -> {
              if (failure instanceof IllegalArgumentException
                  || failure.getCause() instanceof IllegalArgumentException) {
                fill.store().warnOfUncacheable(failure);
              }
              return null;
            }));
  }

  /** Sends or drops what was held. */
  void end(boolean committed) {
    if (committed) {
      held.forEach(this::send);
    }
    held.clear();
    heldWeight = 0;
  }

  /** Waits for all together, so that the next transaction finds them on any node. */
  void await() {
    inFlight.forEach(CompletableFuture::join);
    inFlight.clear();
  }
}
