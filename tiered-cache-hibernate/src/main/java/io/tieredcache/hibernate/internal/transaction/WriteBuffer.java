package io.tieredcache.hibernate.internal.transaction;

import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.LockAccess.Watch;
import io.tieredcache.hibernate.internal.transaction.LoadBuffer.Fill;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The new values that one transaction has for keys that it changes in one region. They are cached
 * after the commit, as loads are. But the transaction's own lock and unlock come after its fence,
 * so each key is {@linkplain Watch watched} across them for changes by anyone else. Of two writers,
 * the one that commits first may be the last to get here; it has then seen the other's lock.
 */
public final class WriteBuffer {

  /**
   * A value to cache.
   *
   * @param slot its cache key
   * @param trusted the keys whose change would outdate it
   * @param fill stores it, given a fence
   */
  public record Row(
      String slot,
      Object value,
      List<String> trusted,
      Function<Fence, CompletableFuture<?>> fill) {}

  private static final class Offer {
    final Row row;
    final List<Watch> watches = new ArrayList<>(1);
    Fence fence = Fence.NONE;

    Offer(Row row) {
      this.row = row;
    }
  }

  private final RegionStore<?> store;
  private final Map<String, Offer> offers = new HashMap<>();
  private final Set<String> refused = new HashSet<>();

  WriteBuffer(RegionStore<?> store) {
    this.store = store;
  }

  /** Notes a row's latest value, which is not cached unless it is {@linkplain #accept accepted}. */
  public void offer(List<String> changed, Row row) {
    offers.put(nameOf(changed), new Offer(row));
  }

  /**
   * Lets the value that has just been offered be cached, unless someone else changes the row after
   * the fence.
   *
   * @param fence none if the value may differ from the database's, as later ones then may
   */
  public void accept(List<String> changed, Fence fence) {
    String name = nameOf(changed);
    Offer offer = offers.get(name);
    if (offer == null || isAccepted(changed) || fence.isNone() || refused.contains(name)) {
      refused.add(name);
      offers.remove(name);
    } else {
      offer.fence = fence;
    }
  }

  public boolean isAccepted(List<String> changed) {
    Offer offer = offers.get(nameOf(changed));
    return offer != null && !offer.fence.isNone();
  }

  /** Returns the accepted value for the slot, unless anyone else has written the row since. */
  @Nullable Object find(List<String> changed, String slot) {
    Offer offer = offers.get(nameOf(changed));
    return offer != null
            && isAccepted(changed)
            && offer.row.slot().equals(slot)
            && store.hasOneWriter(nameOf(changed))
            && !store.mayHaveChanged(offer.row.trusted(), offer.fence)
        ? offer.row.value()
        : null;
  }

  /** All spellings of an id share the last of the keys that a write changes. */
  private static String nameOf(List<String> changed) {
    return changed.get(changed.size() - 1);
  }

  boolean isEmpty() {
    return offers.isEmpty();
  }

  void withdraw(String name) {
    offers.remove(name);
  }

  void withdrawAll() {
    offers.clear();
    refused.clear();
  }

  /** Must come before the owner locks or unlocks. */
  void watch(long owner) {
    for (Offer offer : offers.values()) {
      if (!offer.fence.isNone() && offer.watches.isEmpty()) {
        for (String key : offer.row.trusted()) {
          offer.watches.add(store.access.watch(key, offer.fence, owner));
        }
      }
    }
  }

  /** Ends the watches, once the owner has unlocked, and returns what nobody else has changed. */
  List<Fill> uncontested() {
    List<Fill> fills = new ArrayList<>();
    for (Offer offer : offers.values()) {
      List<Fence> ends = offer.watches.stream().map(Watch::end).toList();
      if (!ends.isEmpty() && !ends.contains(Fence.NONE)) {
        fills.add(new Fill(store, offer.row.slot(), () -> offer.row.fill().apply(ends.get(0))));
      }
    }
    withdrawAll();
    return fills;
  }
}
