package io.tieredcache.spring.internal.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.adapter.TransactionAccess.Outcome;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A transaction needs only a store, and no application context. */
class TransactionStepsTest {
  private final TieredCacheManager manager = TieredCacheManager.builder("shop").build();
  private final TieredCache<Object, Object> cache =
      manager.cache("prices", Object.class, Object.class).build();
  private final CacheStore store =
      new CacheStore(
          manager,
          cache,
          Object.class,
          true,
          (change, failure) -> {
            throw failure;
          });

  @AfterEach
  void close() {
    manager.close();
  }

  @ParameterizedTest
  @CsvSource({"COMMITTED, new, , loaded", "ROLLED_BACK, old, old,", "IN_DOUBT, , ,"})
  void theOutcomeDecidesWhatIsApplied(
      Outcome end, String put, String otherSpelling, String filled) {
    cache.put(42L, "old");
    cache.put("42", "old");
    Transaction transaction =
        new Transaction(ManagerAccess.of(manager), store.fence(), null, false);

    transaction.defer(store, new Change(42L, true, "new"));
    transaction.partIn(store).fill(7L, "loaded", Set.of(), false).join();
    assertThat(cache.getIfPresent(42L)).isEqualTo("old");
    transaction.report(transaction.access.finish(end).join());
    transaction.throwFailure();

    assertThat(cache.getIfPresent(42L)).isEqualTo(put);
    assertThat(cache.getIfPresent("42")).isEqualTo(otherSpelling);
    assertThat(cache.getIfPresent(7L)).isEqualTo(filled);
  }
}
