package io.tieredcache.spring;

import static io.tieredcache.spring.Instance.A;
import static io.tieredcache.spring.Instance.B;
import static io.tieredcache.spring.Instance.elsewhere;
import static io.tieredcache.spring.Instance.newProduct;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.example.shop.Offer;
import io.tieredcache.CacheTransaction;
import io.tieredcache.CallOptions;
import io.tieredcache.TieredCache;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Spring's transactions are the core's: they lock, and the builder's caches take part. */
class CoreTransactionTest {
  private static final TieredCache<Long, Integer> HERE = builderCacheOf(A);
  private static final TieredCache<Long, Integer> THERE = builderCacheOf(B);

  private final long id = newProduct();

  private static TieredCache<Long, Integer> builderCacheOf(Instance shop) {
    return shop.manager
        .cache("built", Long.class, Integer.class)
        .strictReads(true)
        .build(id -> shop.products.findById(id).orElseThrow().getPrice());
  }

  private static void justBeforeTheCommit(Runnable step) {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void beforeCompletion() {
            step.run();
          }
        });
  }

  @Test
  void aTransactionalMethodsEvictionIsLockedWhileTheDatabaseCommits() {
    B.catalog.find(id);
    List<Object> seen = new ArrayList<>();
    Runnable readOnB =
        () -> {
          B.manager.sync();
          seen.add(B.catalog.find(id).orElseThrow());
          seen.add(B.cached(id));
        };
    A.methods.evictAround(
        id,
        () -> {
          A.products.findById(id).orElseThrow().setPrice(12);
          justBeforeTheCommit(() -> elsewhere(readOnB));
        });
    assertThat(seen).containsExactly(new Offer(id, 10), null);
    assertThat(B.catalog.find(id)).contains(new Offer(id, 12));
  }

  @Test
  void aTransactionalMethodsPutStoresTheValueAsItsCommitLeftIt() {
    List<String> entity = new ArrayList<>(List.of("saved"));
    A.manager.sync();
    A.methods.putAround(
        id,
        () -> {
          justBeforeTheCommit(() -> entity.add("flushed"));
          return entity;
        });
    assertThat(B.cached(id)).isEqualTo(List.of("saved", "flushed"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aBuildersCacheWaitsForTheCommit(boolean commit) {
    long changed = newProduct();
    assertThat(THERE.get(changed)).isEqualTo(10);
    A.inTransaction(
        status -> {
          A.products.findAllById(List.of(id, changed)).forEach(product -> product.setPrice(12));
          HERE.invalidate(changed);
          assertThat(HERE.getAll(List.of(id, changed))).containsValues(12).doesNotContainValue(10);
          assertThat(THERE.getIfPresent(id)).isNull();
          assertThat(THERE.getIfPresent(changed)).isEqualTo(10);
          if (!commit) {
            status.setRollbackOnly();
          }
        });
    assertThat(THERE.getIfPresent(id)).isEqualTo(commit ? 12 : null);
    assertThat(THERE.getIfPresent(changed)).isEqualTo(commit ? null : 10);
  }

  @Test
  void anInnerTransactionHasItsOwnChanges() {
    long inner = newProduct();
    var apart = new TransactionTemplate(A.context.getBean(PlatformTransactionManager.class));
    apart.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
    A.inTransaction(
        status -> {
          HERE.put(id, 1);
          apart.executeWithoutResult(
              unused -> {
                assertThat(HERE.getIfPresent(id)).isNull();
                HERE.put(inner, 2);
              });
          assertThat(HERE.getIfPresent(id)).isEqualTo(1);
          status.setRollbackOnly();
        });
    assertThat(THERE.getAllPresent(List.of(id, inner))).containsOnlyKeys(inner);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTagHidesItsEntriesFromAnnotations(boolean readOnly) {
    A.tiered("products").put(id, "tagged", CallOptions.defaults().withTags("product:" + id));
    A.inTransaction(
        readOnly,
        status -> {
          A.manager.invalidateTag("product:" + id);
          assertThat(A.methods.sync(id, () -> "again")).isEqualTo("again");
          assertThat(B.cached(id)).isEqualTo("tagged");
          status.setRollbackOnly();
        });
    assertThat(B.cached(id)).isEqualTo("tagged");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void annotationsTakePartInATransactionThatTheApplicationBegins(boolean commit) throws Exception {
    A.catalog.find(id);
    try (CacheTransaction tx = A.manager.beginTransaction()) {
      A.methods.evict(id);
      assertThat(A.methods.plain(id, () -> "again")).isEqualTo("again");
      assertThat(B.cached(id)).isNotNull();
      if (commit) {
        tx.commit(() -> {});
      }
    }
    assertThat(B.cached(id)).isEqualTo(commit ? null : new Offer(id, 10));
  }

  @Test
  void noneCanBeBegunInsideSprings() {
    A.inTransaction(
        status ->
            assertThatIllegalStateException()
                .isThrownBy(A.manager::beginTransaction)
                .withMessageContaining("Spring"));
  }
}
