package io.tieredcache.hibernate;

import static io.tieredcache.hibernate.Item.price;
import static io.tieredcache.hibernate.Item.queriedPrice;
import static io.tieredcache.hibernate.TwoNodes.a;
import static io.tieredcache.hibernate.TwoNodes.b;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.hibernate.Model.Ticket;
import java.sql.Connection;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.function.Consumer;
import java.util.function.Function;
import org.hibernate.Session;
import org.junit.jupiter.api.Test;

/** Rollbacks within a transaction that goes on to commit. Hibernate knows of none of them. */
class SavepointsTest {
  private final long id = Site.nextId();
  private final String insert = "insert into Item (id, price) values (%d, 1)".formatted(id);

  private static void commitWithout(Consumer<Session> undone) {
    a.manager().sync();
    a.write(
        session -> {
          Savepoint savepoint = session.doReturningWork(Connection::setSavepoint);
          undone.accept(session);
          session.doWork(connection -> connection.rollback(savepoint));
        });
  }

  private static void sql(Session session, String sql) {
    session.doWork(
        connection -> {
          try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
          }
        });
  }

  private Item find(Session session) {
    return session.find(Item.class, id);
  }

  private void persistItem(Session session) {
    Item item = new Item();
    item.id = id;
    session.persist(item);
    session.flush();
  }

  @Test
  void aFlushedInsert() {
    commitWithout(this::persistItem);
    assertThat(b.read(this::find)).isNull();
  }

  @Test
  void anInsertWithAnIdentityKey() {
    Ticket ticket = new Ticket();
    Function<Session, Ticket> findTicket = session -> session.find(Ticket.class, ticket.id);
    commitWithout(
        session -> {
          session.persist(ticket);
          session.clear();
          assertThat(findTicket.apply(session)).isNotNull();
        });
    assertThat(b.read(findTicket)).isNull();
  }

  @Test
  void anInsertBySql() {
    commitWithout(
        session -> {
          sql(session, insert);
          assertThat(find(session)).isNotNull();
        });
    assertThat(b.read(this::find)).isNull();
  }

  @Test
  void anUpdateBySqlThatAQuerySaw() {
    TwoNodes.site.sql(insert);
    commitWithout(
        session -> {
          sql(session, "update Item set price = 2 where id = " + id);
          assertThat(queriedPrice(id).apply(session)).isEqualTo(2);
        });
    assertThat(b.read(queriedPrice(id))).isEqualTo(1);
  }

  @Test
  void aSavepointInSql() {
    a.manager().sync();
    a.write(
        session -> {
          sql(session, "SAVEPOINT mark");
          sql(session, insert);
          assertThat(find(session)).isNotNull();
          sql(session, "ROLLBACK TO SAVEPOINT mark");
        });
    assertThat(b.read(this::find)).isNull();
  }

  @Test
  void theSessionsNextTransactionCachesEvenWhatItFlushesEarly() {
    a.manager().sync();
    try (Session session = a.factory.openSession()) {
      session.beginTransaction();
      session.doWork(connection -> connection.rollback(connection.setSavepoint()));
      session.getTransaction().commit();
      session.beginTransaction();
      persistItem(session);
      session.getTransaction().commit();
    }
    assertThat(b.hit(price(id))).isZero();
  }
}
