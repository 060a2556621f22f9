package io.tieredcache.internal.value;

import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lends out costly objects without ever blocking.
 *
 * <p>A thread looks first in a slot of its own, then in the others. An object is created only when
 * all are in use, so their number follows the threads that run at once, not those that exist, and
 * no thread keeps anything alive.
 */
final class Pool<T> {
  private static final int SLOTS =
      Math.max(32, 4 * Integer.highestOneBit(Runtime.getRuntime().availableProcessors()));

  /** Keeps each slot on a cache line of its own. */
  private static final int STRIDE = 16;

  private final AtomicReferenceArray<@Nullable T> idle = new AtomicReferenceArray<>(SLOTS * STRIDE);
  private final Supplier<T> factory;

  Pool(Supplier<T> factory) {
    this.factory = factory;
  }

  T take() {
    for (int probe = 0; probe < SLOTS; probe++) {
      int slot = slot(probe);
      T item = idle.get(slot);
      if (item != null && idle.compareAndSet(slot, item, null)) {
        return item;
      }
    }
    return factory.get();
  }

  /** Takes an object back, or drops it if the pool is full. */
  void give(T item) {
    for (int probe = 0; probe < SLOTS; probe++) {
      if (idle.compareAndSet(slot(probe), null, item)) {
        return;
      }
    }
  }

  private static int slot(int probe) {
    return (((int) Thread.currentThread().getId() + probe) & (SLOTS - 1)) * STRIDE;
  }
}
