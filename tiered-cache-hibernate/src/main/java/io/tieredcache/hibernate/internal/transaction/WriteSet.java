package io.tieredcache.hibernate.internal.transaction;

import com.google.common.collect.Sets;
import io.tieredcache.adapter.Fence;
import io.tieredcache.hibernate.internal.transaction.LoadBuffer.Fill;
import io.tieredcache.hibernate.internal.transaction.WriteBuffer.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.hibernate.cache.spi.access.SoftLock;
import org.jspecify.annotations.Nullable;

/**
 * What one transaction has written. Until it commits, the cached values are still the committed
 * ones, so the keys are locked only around the commit: in one round trip however many flushes came
 * before, and for so short a time that the lock's timeout need not cover the transaction.
 */
public final class WriteSet implements SoftLock {
  /** A transaction that writes more keys of a region locks the whole region instead. */
  static final int MAX_KEYS = 10_000;

  private final LockManager locks;
  private final long owner = ThreadLocalRandom.current().nextLong(1, 1L << 48);
  private final Map<RegionStore<?>, Claim> claims = new LinkedHashMap<>();
  private boolean hiding = true;
  private long lockedAt = System.nanoTime();

  WriteSet(LockManager locks) {
    this.locks = locks;
  }

  /** Notes a write to the key, or with null to all keys. */
  void add(RegionStore<?> store, @Nullable String key) {
    claimOf(store).add(key);
  }

  /**
   * Notes that whatever is cached for the key is wrong already, as it is for a new row or one that
   * was changed unannounced. That needs an invalidation but no lock, so it never fails a commit.
   */
  void addOutdated(RegionStore<?> store, List<String> keys) {
    keys.forEach(claimOf(store)::addOutdated);
  }

  /** Notes that the keys are outdated by a row loaded after the fence. True if that is cached. */
  boolean refresh(RegionStore<?> store, List<String> keys, @Nullable Row row, Fence fence) {
    addOutdated(store, keys);
    Claim claim = claimOf(store);
    // After its own write or lock, Hibernate may raise a row's version without a word.
    if (row == null || claim.whole || keys.stream().anyMatch(claim.keys::contains)) {
      keys.forEach(claim.rows::withdraw);
      return false;
    }
    claim.rows.offer(keys, row);
    claim.rows.accept(keys, fence);
    return claim.rows.isAccepted(keys);
  }

  /** Returns null once the whole region is written. */
  @Nullable WriteBuffer rows(RegionStore<?> store) {
    Claim claim = claimOf(store);
    return claim.whole ? null : claim.rows;
  }

  boolean isEmpty() {
    return claims.isEmpty();
  }

  boolean hasRows() {
    return claims.values().stream().anyMatch(claim -> !claim.rows.isEmpty());
  }

  private Claim claimOf(RegionStore<?> store) {
    return claims.computeIfAbsent(store, Claim::new);
  }

  void withdrawRows() {
    claims.values().forEach(claim -> claim.rows.withdrawAll());
  }

  /** Starts to look out for other writers of the rows that are to be cached. */
  void watchRows() {
    claims.values().forEach(claim -> claim.rows.watch(owner));
  }

  /** Returns the rows that may be cached, if the transaction has committed and unlocked. */
  List<Fill> uncontestedRows() {
    return claims.values().stream().flatMap(claim -> claim.rows.uncontested().stream()).toList();
  }

  /** Locks what is not locked yet, and renews locks that are half spent. */
  void lock() {
    long now = System.nanoTime();
    if (Duration.ofNanos(now - lockedAt).compareTo(locks.timeout().dividedBy(2)) > 0) {
      claims.values().forEach(Claim::needRenewal);
      lockedAt = now;
    }
    locks.acquire(() -> forAll(Claim::lock), () -> forAll(Claim::suspend));
  }

  /** Invalidates and unlocks. It never throws, since the database may have committed. */
  void unlock() {
    Throwable failure = LockManager.failureOf(() -> forAll(Claim::unlock));
    stopHiding();
    if (failure != null) {
      withdrawRows();
      Log.log.debug("Locks stay until they expire or this node reaches Redis again", failure);
    }
  }

  /** Invalidates, and then caches the rows, where there is no commit to wait for. */
  CompletableFuture<?> completeAsync() {
    watchRows();
    return forAll(Claim::unlock)
        .thenComposeAsync(
            invalidated ->
                CompletableFuture.allOf(
                    uncontestedRows().stream()
                        .map(fill -> fill.start().get())
                        .toArray(CompletableFuture<?>[]::new)));
  }

  /** Stops hiding the keys from this JVM's readers. From here on, only the locks in Redis do. */
  void stopHiding() {
    claims.values().forEach(claim -> claim.countAsWriter(-1));
    hiding = false;
  }

  private CompletableFuture<?> forAll(Function<Claim, CompletableFuture<?>> call) {
    return CompletableFuture.allOf(
        claims.values().stream().map(call).toArray(CompletableFuture<?>[]::new));
  }

  /** The writes to one region. */
  private final class Claim {
    private final RegionStore<?> store;
    private final Set<String> keys = new HashSet<>();
    private final List<String> unlockedKeys = new ArrayList<>();
    private final Set<String> outdated = new HashSet<>();
    private final WriteBuffer rows;
    private boolean sentKeys;
    private boolean whole;
    private volatile boolean wholeLocked;

    Claim(RegionStore<?> store) {
      this.store = store;
      this.rows = new WriteBuffer(store);
    }

    void add(@Nullable String key) {
      if (whole) {
        return;
      }
      if (key == null || keys.size() == MAX_KEYS) {
        whole = true;
        count(null, 1);
        rows.withdrawAll();
        return;
      }
      rows.withdraw(key);
      if (keys.add(key)) {
        unlockedKeys.add(key);
        count(key, outdated.remove(key) ? 0 : 1);
      }
    }

    void addOutdated(String key) {
      if (outdated.size() == MAX_KEYS) {
        invalidateOutdated();
      }
      if (!whole && !keys.contains(key) && outdated.add(key)) {
        count(key, 1);
      }
    }

    /** Invalidates early, so that a large import need not clear its whole region at the commit. */
    private void invalidateOutdated() {
      var unused =
          LockManager.failureOf(() -> store.access.unlockAsync(List.copyOf(outdated), owner));
      outdated.forEach(key -> count(key, -1));
      outdated.clear();
      rows.withdrawAll();
    }

    void countAsWriter(int step) {
      Sets.union(keys, outdated).forEach(key -> count(key, step));
      if (whole) {
        count(null, step);
      }
    }

    private void count(@Nullable String key, int step) {
      if (hiding && step != 0) {
        store.countWriter(key, step);
      }
    }

    void needRenewal() {
      wholeLocked = false;
      unlockedKeys.clear();
      unlockedKeys.addAll(keys);
    }

    CompletableFuture<?> lock() {
      if (whole || keys.isEmpty()) {
        return suspend();
      }
      List<String> batch = List.copyOf(unlockedKeys);
      unlockedKeys.clear();
      sentKeys = true;
      return store.access.lockAsync(batch, owner, locks.timeout());
    }

    CompletableFuture<?> suspend() {
      if (!whole && keys.isEmpty()) {
        return CompletableFuture.allOf();
      }
      add(null);
      return wholeLocked
          ? CompletableFuture.allOf()
          : store.access.lockAsync(null, owner, locks.timeout()).thenRun(() -> wholeLocked = true);
    }

    CompletableFuture<?> unlock() {
      Set<String> changed = sentKeys || !whole ? Sets.union(keys, outdated) : Set.of();
      return CompletableFuture.allOf(
          store.access.unlockAsync(changed, owner),
          whole ? store.access.unlockAsync(null, owner) : CompletableFuture.allOf());
    }
  }
}
