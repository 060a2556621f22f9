package io.tieredcache.spring;

import static io.tieredcache.spring.Instance.A;
import static io.tieredcache.spring.Instance.B;
import static io.tieredcache.spring.Instance.elsewhere;
import static io.tieredcache.spring.Instance.newProduct;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.example.shop.Offer;
import com.example.shop.Product;
import com.example.shop.Requests;
import io.tieredcache.spring.internal.transaction.TransactionFences;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The annotations inside transactions, and inside requests that keep a persistence context. */
class TransactionTest {
  private final long id = newProduct();
  private final Offer old = new Offer(id, 10);
  private final Offer fresh = new Offer(id, 12);

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anEvictionWaitsForTheCommitButHoldsForItsTransaction(boolean commit) {
    A.catalog.find(id);

    A.inTransaction(
        status -> {
          A.catalog.reprice(id, 12);
          assertThat(A.catalog.find(id)).contains(fresh);
          assertThat(Style.PLAIN.read(A, id)).isEqualTo(fresh);
          assertThat(A.methods.future(id, () -> completedFuture(A.query(id))).join())
              .isEqualTo(fresh);
          assertThat(A.methods.syncFuture(id, () -> completedFuture(A.query(id))).join())
              .isEqualTo(fresh);
          elsewhere(() -> assertThat(A.catalog.find(id)).contains(old));
          assertThat(B.cached(id)).isEqualTo(old);
          if (!commit) {
            status.setRollbackOnly();
          }
        });

    assertThat(A.cached(id)).isEqualTo(commit ? null : old);
    assertThat(B.cached(id)).isEqualTo(commit ? null : old);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aClearAndAPutWaitForTheCommit(boolean commit) {
    long other = newProduct();
    A.catalog.find(id);
    A.catalog.find(other);

    A.inTransaction(
        status -> {
          A.methods.evictAll();
          A.methods.put(id, fresh);
          assertThat(A.methods.plain(id, Instance::mustNotRun)).isEqualTo(fresh);
          assertThat(A.methods.sync(other, () -> "again")).isEqualTo("again");
          assertThat(B.cached(id)).isEqualTo(old);
          if (!commit) {
            status.setRollbackOnly();
          }
        });

    assertThat(B.cached(id)).isEqualTo(commit ? fresh : old);
    assertThat(B.cached(other)).isEqualTo(commit ? null : new Offer(other, 10));
  }

  @ParameterizedTest
  @CsvSource({"true,true", "true,false", "false,true", "false,false"})
  void aPutIsStoredUnlessAnotherWriterCameBetween(boolean cached, boolean competing) {
    Offer mine = new Offer(id, 11);
    if (cached) {
      B.catalog.find(id);
    }
    A.manager.sync(); // An earlier test's clear would count as a competing writer.

    A.inTransaction(
        status -> {
          A.methods.put(id, mine);
          if (competing) {
            elsewhere(() -> B.catalog.reprice(id, 12));
          }
        });

    assertThat(A.cached(id)).isEqualTo(competing ? null : mine);
    assertThat(B.cached(id)).isEqualTo(competing ? null : mine);
  }

  @Test
  void anEarlyEvictionIsRepeatedAfterTheCommit() {
    A.catalog.find(id);

    A.inTransaction(
        status -> {
          A.methods.evictFirst(id);
          assertThat(B.cached(id)).isNull();
          A.products.findById(id).orElseThrow().setPrice(12);
          elsewhere(() -> assertThat(B.catalog.find(id)).contains(old));
        });

    assertThat(B.cached(id)).isNull();
  }

  @ParameterizedTest
  @CsvSource({"PLAIN,true", "PLAIN,false", "SYNC,true", "SYNC,false"})
  void uncommittedDataIsSharedOnlyAfterTheCommit(Style style, boolean commit) {
    A.inTransaction(
        status -> {
          A.products.findById(id).orElseThrow().setPrice(12);
          assertThat(style.read(A, id)).isEqualTo(fresh);
          assertThat(style.read(A, id, Instance::mustNotRun)).isEqualTo(fresh);
          assertThat(A.cached(id)).isNull();
          if (!commit) {
            status.setRollbackOnly();
          }
        });

    assertThat(B.cached(id)).isEqualTo(commit ? fresh : null);
  }

  @ParameterizedTest
  @EnumSource(names = {"PLAIN", "SYNC"})
  void aReadOnlyTransactionFillsAtOnce(Style style) {
    A.inTransaction(
        true,
        status -> {
          style.read(A, id);
          assertThat(B.cached(id)).isEqualTo(old);
        });
  }

  /** Reads a row, has it changed and evicted, and only then misses. */
  private Object missAfterAnEviction(Style style, boolean heard) throws Exception {
    A.query(id);
    elsewhere(() -> B.catalog.reprice(id, 12));
    if (heard) {
      A.manager.sync();
    }
    return style.read(A, id);
  }

  @ParameterizedTest
  @CsvSource({
    "PLAIN,true,true",
    "PLAIN,false,true",
    "SYNC,true,true",
    "SYNC,false,true",
    "SYNC,true,false"
  })
  void aSnapshotFromBeforeAnEvictionIsNotCached(Style style, boolean readOnly, boolean heard) {
    A.inTransaction(
        readOnly, status -> assertThat(missAfterAnEviction(style, heard)).isEqualTo(old));

    assertThat(A.cached(id)).isNull();
    assertThat(B.catalog.find(id)).contains(fresh);
  }

  @ParameterizedTest
  @CsvSource({"PLAIN,/run", "SYNC,/run", "PLAIN,/callable", "SYNC,/callable", "PLAIN,/dispatch"})
  void anEntityThatOpenInViewKeptFromBeforeAnEvictionIsNotCached(Style style, String path)
      throws Exception {
    A.context.getBean(Requests.class).body = () -> missAfterAnEviction(style, true);
    assertThat(A.get(path).body()).isEqualTo(old.toString());
    assertThat(A.cached(id)).isNull();

    A.context.getBean(Requests.class).body = () -> style.read(A, id);
    assertThat(A.get(path).body()).isEqualTo(fresh.toString());
    assertThat(B.cached(id)).isEqualTo(fresh);
  }

  @Test
  void anEntityThatAScopeWithoutATransactionKeptFromBeforeAnEvictionIsNotCached() {
    EntityManager entities =
        SharedEntityManagerCreator.createSharedEntityManager(
            A.context.getBean(EntityManagerFactory.class));
    Supplier<Offer> find = () -> Offer.of(entities.find(Product.class, id));
    var scope = new TransactionTemplate(A.context.getBean(PlatformTransactionManager.class));
    scope.setPropagationBehavior(TransactionDefinition.PROPAGATION_SUPPORTS);

    scope.executeWithoutResult(
        status -> {
          assertThat(find.get()).isEqualTo(old);
          elsewhere(() -> B.catalog.reprice(id, 12));
          A.manager.sync();
          Offer kept = A.cache("products").get(id, find::get);
          assertThat(kept).isEqualTo(old);
        });

    assertThat(A.cached(id)).isNull();
  }

  @Test
  void aValueAlteredBeforeTheCommitIsNotStored() {
    long other = newProduct();
    A.catalog.find(other);

    A.inTransaction(
        status -> {
          List<String> tags = new ArrayList<>(List.of("new"));
          A.methods.plain(id, () -> tags);
          A.methods.put(other, tags);
          tags.add("mine");
          assertThat(A.methods.plain(other, Instance::mustNotRun)).isEqualTo(List.of("new"));
        });

    assertThat(B.cached(id)).isNull();
    assertThat(B.cached(other)).isNull();
  }

  @Test
  void anInnerCommitEvictsThoughTheOuterTransactionRollsBack() {
    A.catalog.find(id);

    A.inTransaction(
        status -> {
          A.methods.repriceApart(id, 12);
          status.setRollbackOnly();
        });

    assertThat(A.catalog.find(id)).contains(fresh);
  }

  @Test
  void anEvictionFromAnotherThreadIsRepeatedAfterTheCommit() {
    A.inTransaction(
        status -> {
          A.products.findById(id).orElseThrow().setPrice(12);
          CompletableFuture<Void> work = new CompletableFuture<>();
          A.methods.evictAfter(id, work);
          elsewhere(() -> work.complete(null));
          elsewhere(() -> assertThat(B.catalog.find(id)).contains(old));
        });

    assertThat(B.cached(id)).isNull();
  }

  @Test
  void anEvictionThatCompletesInAnUnrelatedTransactionSurvivesItsRollback() {
    A.catalog.find(id);
    CompletableFuture<Void> work = new CompletableFuture<>();
    A.methods.evictAfter(id, work);

    A.inTransaction(
        status -> {
          work.complete(null);
          status.setRollbackOnly();
        });

    assertThat(B.cached(id)).isNull();
  }

  @Test
  void aPutRolledBackToASavepointIsNotStored() {
    var transactions = new JdbcTransactionManager(A.context.getBean(DataSource.class));
    transactions.addListener(A.context.getBean(TransactionFences.class));

    new TransactionTemplate(transactions)
        .executeWithoutResult(
            status -> {
              Object savepoint = status.createSavepoint();
              A.methods.put(id, fresh);
              status.rollbackToSavepoint(savepoint);
            });

    assertThat(B.cached(id)).isNull();
  }

  @Test
  void aTransactionOfAnUnknownManagerChangesButDoesNotFill() {
    long other = newProduct();
    var transactions = new JdbcTransactionManager(A.context.getBean(DataSource.class));

    new TransactionTemplate(transactions)
        .executeWithoutResult(
            status -> {
              assertThat(A.cache("products").get(other, () -> "unfenced")).isEqualTo("unfenced");
              A.methods.put(id, fresh);
              assertThat(B.cached(id)).isNull();
            });

    assertThat(B.cached(id)).isEqualTo(fresh);
    assertThat(B.cached(other)).isNull();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTransactionInsideAnotherManagersSharesNoUncommittedRow(boolean readOnly) {
    var transactions = new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
    transactions.addListener(A.context.getBean(TransactionFences.class));
    var inner = new TransactionTemplate(transactions);
    inner.setReadOnly(readOnly);

    A.inTransaction(
        status -> {
          A.products.findById(id).orElseThrow().setPrice(12);
          inner.executeWithoutResult(unused -> assertThat(A.catalog.find(id)).contains(fresh));
          status.setRollbackOnly();
        });

    assertThat(B.cached(id)).isNull();
  }

  @Test
  void aTransactionThatSuspendsItsOwnManagersFills() {
    var inner = new TransactionTemplate(A.context.getBean(PlatformTransactionManager.class));
    inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);

    A.inTransaction(status -> inner.executeWithoutResult(unused -> A.catalog.find(id)));

    assertThat(B.cached(id)).isEqualTo(old);
  }

  @Test
  void aFailedCommitTurnsPutsIntoEvictions() {
    A.catalog.find(id);

    assertThatThrownBy(
            () ->
                A.inTransaction(
                    status -> {
                      A.methods.put(id, fresh);
                      TransactionSynchronizationManager.registerSynchronization(
                          new TransactionSynchronization() {
                            @Override
                            public void beforeCommit(boolean readOnly) {
                              throw new IllegalStateException("no commit");
                            }
                          });
                    }))
        .hasMessage("no commit");

    assertThat(B.cached(id)).isNull();
  }

  @Test
  void callbacksSeeTheCommittedChangesAndCanMakeMore() {
    long first = newProduct();
    long second = newProduct();
    List<Object> seen = new ArrayList<>();
    List.of(id, first, second).forEach(A.catalog::find);

    A.inTransaction(
        status -> {
          TransactionSynchronizationManager.registerSynchronization(
              new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                  seen.add(A.catalog.find(id).orElseThrow());
                  A.methods.evict(first);
                }

                @Override
                public void afterCompletion(int outcome) {
                  A.methods.evict(second);
                }
              });
          A.catalog.reprice(id, 12);
        });

    assertThat(seen).containsExactly(fresh);
    assertThat(B.cached(first)).isNull();
    assertThat(B.cached(second)).isNull();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theBackupAnswersUnlessTheFailureDoomedTheTransaction(boolean readOnly) {
    A.catalog.find(id);
    A.tiered("products").expire(id);
    RuntimeException thrown = new QueryTimeoutException("slow");

    A.inTransaction(
        readOnly,
        status -> {
          assertThat(
                  A.methods.sync(
                      id,
                      () -> {
                        throw thrown;
                      }))
              .isEqualTo(old);
          status.setRollbackOnly();
          assertThatThrownBy(
                  () ->
                      A.methods.sync(
                          id,
                          () -> {
                            throw thrown;
                          }))
              .isSameAs(thrown);
        });
  }

  @Test
  void tooManyEvictionsBecomeAClear() {
    Cache cache = A.cache("bulk");
    cache.put("bystander", "value");

    A.inTransaction(status -> IntStream.rangeClosed(0, 100_000).forEach(cache::evict));

    assertThat(cache.get("bystander")).isNull();
    assertThat(A.tiered("bulk").stats().invalidations()).isLessThan(10);
  }

  @Test
  void aKeyThatTheCallerAltersBeforeTheCommitKeepsItsMeaning() {
    Cache cache = A.cache("products");
    cache.put(List.of(id, 1L), "old");

    A.inTransaction(
        status -> {
          List<Long> key = new ArrayList<>(List.of(id, 1L));
          cache.evict(key);
          key.set(1, 2L);
          assertThat(cache.get(key, () -> "second")).isEqualTo("second");
          key.set(1, 3L);
        });

    assertThat(cache.get(List.of(id, 1L))).isNull();
    assertThat(cache.get(List.of(id, 2L), String.class)).isEqualTo("second");
    assertThat(cache.get(List.of(id, 3L))).isNull();
  }

  @Test
  void aResultThatIsRefusedAfterTheCommitFailsNothingElse() {
    long other = newProduct();

    A.inTransaction(
        status -> {
          A.methods.plain(other, () -> new byte[9 << 20]);
          A.catalog.find(id);
        });

    assertThat(B.cached(other)).isNull();
    assertThat(B.cached(id)).isEqualTo(old);
  }
}
