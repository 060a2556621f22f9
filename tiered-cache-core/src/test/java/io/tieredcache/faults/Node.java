package io.tieredcache.faults;

import static io.tieredcache.faults.Shop.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.Health;
import io.tieredcache.Lookup.Source;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import java.util.List;

/** One node of a {@link Shop}. */
record Node(Shop shop, TieredCacheManager manager, TieredCache<Integer, String> cache) {

  String get(int key) {
    return cache.get(key);
  }

  Source sourceOf(int key) {
    return cache.lookup(key).source();
  }

  /** Commits a row, and then puts it. */
  void put(int key, String value) {
    shop.rows.put(key, value);
    cache.put(key, value);
  }

  /** Commits a row, and then invalidates it. */
  void update(int key, String value) {
    shop.rows.put(key, value);
    cache.invalidate(key);
  }

  void warm(List<Integer> keys) {
    assertThat(cache.getAll(keys)).hasSameSizeAs(keys);
  }

  /** Returns how many of the keys either tier holds. */
  int held(List<Integer> keys) {
    return cache.getAllPresent(keys).size();
  }

  void assertCurrent(List<Integer> keys) {
    assertThat(cache.getAll(keys))
        .hasSameSizeAs(keys)
        .allSatisfy((key, value) -> assertThat(value).as("key " + key).isEqualTo(shop.row(key)));
  }

  /** Waits until the node has reached Redis anew, and reports no problem. */
  @CanIgnoreReturnValue
  Node awaitHealth() {
    eventually()
        .ignoreExceptionsInstanceOf(StoreException.class)
        .untilAsserted(
            () -> {
              manager.sync();
              assertThat(manager.health().problems()).isEmpty();
            });
    return this;
  }

  void awaitDegraded(Health.Part part) {
    eventually().until(() -> manager.health().isDegraded(part));
  }

  void close() {
    manager.close();
  }
}
