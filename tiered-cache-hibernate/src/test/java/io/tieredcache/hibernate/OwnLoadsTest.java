package io.tieredcache.hibernate;

import static io.tieredcache.hibernate.Item.price;
import static io.tieredcache.hibernate.Item.queriedPrice;
import static io.tieredcache.hibernate.Item.setPrice;
import static io.tieredcache.hibernate.TwoNodes.a;
import static io.tieredcache.hibernate.TwoNodes.b;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.hibernate.Model.Ledger;
import java.sql.Connection;
import java.util.List;
import java.util.function.Consumer;
import org.hibernate.CacheMode;
import org.hibernate.Session;
import org.junit.jupiter.api.Test;

/** What a transaction sees of its own loads, which nobody else does before it commits. */
class OwnLoadsTest {
  private final long id = Item.create(a, 1);

  private List<Integer> both(Session session) {
    session.clear();
    return List.of(price(id).apply(session), queriedPrice(id).apply(session));
  }

  private void afterLoading(Consumer<Session> work) {
    a.factory.getCache().evict(Item.class, id);
    a.write(
        session -> {
          assertThat(both(session)).containsOnly(1);
          work.accept(session);
        });
  }

  @Test
  void repeatsAreHitsForThatTransactionAlone() {
    afterLoading(
        session -> {
          long before = a.statements();
          assertThat(both(session)).containsOnly(1);
          assertThat(a.statements()).isEqualTo(before);
          assertThat(a.factory.getCache().contains(Item.class, id)).isTrue();
          assertThat(a.miss(price(id))).isOne();
          assertThat(b.miss(queriedPrice(id))).isOne();
        });
  }

  @Test
  void repeatsOutsideATransactionAreHits() {
    a.factory.getCache().evict(Item.class, id);
    a.factory.inSession(
        session -> {
          assertThat(both(session)).containsOnly(1);
          long before = a.statements();
          assertThat(both(session)).containsOnly(1);
          assertThat(a.statements()).isEqualTo(before);
        });
  }

  @Test
  void itsOwnWriteEndsThem() {
    afterLoading(
        session -> {
          setPrice(id, 2).accept(session);
          session.flush();
          assertThat(both(session)).containsOnly(2);
          session.createMutationQuery("update Item set price = 3 where id = " + id).executeUpdate();
          assertThat(both(session)).containsOnly(3);
        });
  }

  @Test
  void anEvictionEndsThem() {
    afterLoading(
        session -> {
          TwoNodes.site.sql("update Item set price = 2 where id = " + id);
          a.factory.getCache().evictAllRegions();
          long before = a.statements();
          assertThat(both(session)).isSubsetOf(1, 2); // That depends on the isolation level.
          assertThat(a.statements()).isEqualTo(before + 2);
        });
  }

  @Test
  void aRollbackToASavepointEndsThem() {
    a.factory.getCache().evict(Item.class, id);
    a.write(
        session -> {
          var savepoint = session.doReturningWork(Connection::setSavepoint);
          session.doWork(
              jdbc -> jdbc.createStatement().execute("update Item set price = 2 where id = " + id));
          assertThat(both(session)).containsOnly(2);
          session.doWork(jdbc -> jdbc.rollback(savepoint));
          assertThat(both(session)).containsOnly(1);
        });
  }

  @Test
  void aHitDoesNotOverwriteAnEntityInTheSession() {
    afterLoading(
        session -> {
          setPrice(id, 2).accept(session);
          Item again =
              session.byMultipleIds(Item.class).with(CacheMode.NORMAL).multiLoad(id).get(0);
          assertThat(again.price).isEqualTo(2);
        });
  }

  @Test
  void theTransactionalAccessTypeAlsoServesWhatWasWritten() {
    Ledger ledger = new Ledger();
    ledger.text = "new";
    a.write(
        session -> {
          session.persist(ledger);
          session.flush();
          session.clear();
          long before = a.statements();
          assertThat(session.find(Ledger.class, ledger.id).text).isEqualTo("new");
          assertThat(a.statements()).isEqualTo(before);
          assertThat(a.<Ledger>read(other -> other.find(Ledger.class, ledger.id))).isNull();
        });
  }

  @Test
  void aTransactionThatAsksForASnapshotGetsNoHitThatIsNewer() {
    try (Site site = new Site()) {
      Node node = site.node(Item.class);
      long item = Item.create(node, 1);
      node.write(
          reader -> {
            reader.doWork(
                jdbc -> jdbc.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE));
            reader.createSelectionQuery("select count(*) from Item", Long.class).getResultList();
            node.write(setPrice(item, 2));
            node.warm(queriedPrice(item));
            assertThat(price(item).apply(reader)).isOne();
            assertThat(queriedPrice(item).apply(reader)).isOne();
          });
    }
  }
}
