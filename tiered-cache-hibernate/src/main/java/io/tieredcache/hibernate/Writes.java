package io.tieredcache.hibernate;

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
final class Writes implements SoftLock {
  /** A transaction that writes more keys of a region locks the whole region instead. */
  static final int MAX_KEYS = 10_000;

  private final Locks locks;
  private final long owner = ThreadLocalRandom.current().nextLong(1, 1L << 48);
  private final Map<Store<?>, Claim> claims = new LinkedHashMap<>();
  private boolean hiding = true;
  private long lockedAt = System.nanoTime();

  Writes(Locks locks) {
    this.locks = locks;
  }

  /** Notes a write to the key, or with null to all keys. */
  void add(Store<?> store, @Nullable String key) {
    claims.computeIfAbsent(store, Claim::new).add(key);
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
    Throwable failure = Locks.failureOf(() -> forAll(Claim::unlock));
    stopHiding();
    if (failure != null) {
      Unit.log.debug("Locks stay until they expire or this node reaches Redis again", failure);
    }
  }

  /** Leaves it to the locks in Redis to keep readers away. */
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
    private final Store<?> store;
    private final Set<String> keys = new HashSet<>();
    private final List<String> unlockedKeys = new ArrayList<>();
    private boolean sentKeys;
    private boolean whole;
    private volatile boolean wholeLocked;

    Claim(Store<?> store) {
      this.store = store;
    }

    void add(@Nullable String key) {
      if (whole) {
        return;
      }
      if (key == null || keys.size() == MAX_KEYS) {
        whole = true;
        count(null, 1);
      } else if (keys.add(key)) {
        unlockedKeys.add(key);
        count(key, 1);
      }
    }

    void countAsWriter(int step) {
      keys.forEach(key -> count(key, step));
      if (whole) {
        count(null, step);
      }
    }

    private void count(@Nullable String key, int step) {
      if (hiding) {
        store.countWriter(key, step);
      }
    }

    void needRenewal() {
      wholeLocked = false;
      unlockedKeys.clear();
      unlockedKeys.addAll(keys);
    }

    CompletableFuture<?> lock() {
      if (whole) {
        return suspend();
      }
      List<String> batch = List.copyOf(unlockedKeys);
      unlockedKeys.clear();
      sentKeys = true;
      return store.access.lockAsync(batch, owner, locks.timeout());
    }

    CompletableFuture<?> suspend() {
      add(null);
      return wholeLocked
          ? CompletableFuture.allOf()
          : store.access.lockAsync(null, owner, locks.timeout()).thenRun(() -> wholeLocked = true);
    }

    CompletableFuture<?> unlock() {
      return CompletableFuture.allOf(
          store.access.unlockAsync(sentKeys || !whole ? keys : List.of(), owner),
          whole ? store.access.unlockAsync(null, owner) : CompletableFuture.allOf());
    }
  }
}
