package io.tieredcache.internal.l1;

import static java.util.Comparator.comparingLong;

import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of heap that all L1s without a size setting share. Each has a share, and the shares
 * never add up to more than the budget. An L1 that needs less than an equal share keeps twice what
 * it uses, and the others split the rest evenly.
 */
public final class HeapBudget {

  /** All managers share this budget, since they share the heap. */
  public static final HeapBudget OF_THIS_JVM = new HeapBudget(Runtime.getRuntime().maxMemory() / 8);

  /** The entry, Caffeine's node and table cell, and the headers of key and value. */
  private static final int ENTRY_BYTES = 200;

  /** Headers, references and boxes make small objects this much larger than their encoding. */
  private static final int OBJECT_FACTOR = 8;

  /** Shares move in steps, since resizing an L1 resets what its eviction policy has learned. */
  private static final int STEPS = 4_096;

  /** An L1, as the budget sees it. */
  interface Member {
    long usedBytes();

    /** Returns the bytes that it has evicted so far. */
    long evictedBytes();

    void resize(long bytes);
  }

  private static final class Share {
    final Member member;
    long bytes = -1;
    long next;
    long demand;
    long evictedBefore;

    Share(Member member) {
      this.member = member;
    }
  }

  private final long budget;
  private final AtomicBoolean underPressure = new AtomicBoolean();

  // Guarded by this.
  private final List<Share> shares = new ArrayList<>();

  public HeapBudget(long bytes) {
    this.budget = bytes;
  }

  /**
   * Estimates the heap that an entry takes, erring on the high side.
   *
   * @param shared the value, if L1 holds it as an object rather than as its encoding
   */
  public static int weigh(int keyLength, @Nullable Object shared, int encodedBytes) {
    int factor = shared == null ? 1 : shared instanceof String ? Character.BYTES : OBJECT_FACTOR;
    return Ints.saturatedCast(
        ENTRY_BYTES + (long) Character.BYTES * keyLength + (long) factor * encodedBytes);
  }

  synchronized void add(Member member) {
    shares.add(new Share(member));
    rebalance();
  }

  synchronized void remove(Member member) {
    if (shares.removeIf(share -> share.member == member)) {
      rebalance();
    }
  }

  void notePressure() {
    if (!underPressure.get()) {
      underPressure.set(true);
    }
  }

  /** Returns whether some L1 has had to evict since the last call. */
  public boolean takePressure() {
    return underPressure.getAndSet(false);
  }

  /** Divides the budget anew, by what each L1 holds and has evicted since the last time. */
  public synchronized void rebalance() {

    for (Share share : shares) {
      long evicted = share.member.evictedBytes();
      long wanted = 2 * (share.member.usedBytes() + evicted - share.evictedBefore);
      // Demand fades slowly, so that a value too large for the last share finds room next time.
      share.demand = Math.min(budget, Math.max(wanted, share.demand - share.demand / 64));
      share.evictedBefore = evicted;
    }
    shares.sort(comparingLong(share -> share.demand));
    long left = budget;
    for (int i = 0; i < shares.size(); i++) {
      Share share = shares.get(i);
      share.next = Math.min(share.demand, left / (shares.size() - i));
      left -= share.next;
    }
    long step = Math.max(1, budget / STEPS / Math.max(1, shares.size()));
    for (Share share : shares) {
      share.next = (share.next + left / shares.size()) / step * step;
    }
    // Shrink first, so that the sum is within the budget at every moment.
    shares.stream().filter(share -> share.next < share.bytes).forEach(HeapBudget::apply);
    shares.stream().filter(share -> share.next > share.bytes).forEach(HeapBudget::apply);
  }

  private static void apply(Share share) {
    share.bytes = share.next;
    share.member.resize(share.next);
  }
}
