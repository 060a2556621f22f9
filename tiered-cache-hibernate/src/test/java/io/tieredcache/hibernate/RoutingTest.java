package io.tieredcache.hibernate;

import static io.tieredcache.hibernate.Item.price;
import static io.tieredcache.hibernate.Item.queriedPrice;
import static io.tieredcache.hibernate.Item.setPrice;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.hibernate.Session;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Sessions that use different databases, without Hibernate's knowing. */
class RoutingTest {
  private final Site north = new Site();
  private final Site south = new Site();
  private final AtomicInteger connections = new AtomicInteger();
  private Site current = north;

  @AfterEach
  void stop() {
    north.close();
    south.close();
  }

  private void fillBoth() {
    north.node(Item.class);
    south.node(Item.class);
    north.sql("insert into Item (id, price) values (1, 10)");
    south.sql("insert into Item (id, price) values (1, 20)");
  }

  private Node routedNode(Map<String, String> settings) {
    Object router =
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {DataSource.class},
            (proxy, method, arguments) -> {
              if (!method.getName().equals("getConnection")) {
                return method.invoke(this, arguments); // One of Object's.
              }
              connections.incrementAndGet();
              return current.connect();
            });
    north.with("hibernate.connection.datasource", router);
    north.with("tieredcache.hibernate.lock-timeout", "1s");
    Node node = north.node(settings, Item.class);
    await().untilAsserted(() -> node.hit(RoutingTest::both));
    return node;
  }

  private static List<Integer> both(Session session) {
    return List.of(price(1).apply(session), queriedPrice(1).apply(session));
  }

  @Test
  void eachDatabaseHasItsOwnEntriesOnEveryNode() {
    fillBoth();
    Node first = routedNode(Map.of());
    current = south;
    assertThat(first.miss(RoutingTest::both)).containsOnly(20);
    Node second = routedNode(Map.of());
    assertThat(second.hit(RoutingTest::both)).containsOnly(20);
    current = north;
    assertThat(second.hit(RoutingTest::both)).containsOnly(10);

    first.write(setPrice(1, 11));
    assertThat(second.hit(price(1))).isEqualTo(11);
    current = south;
    assertThat(second.read(RoutingTest::both)).containsOnly(20);
  }

  @Test
  void oneSessionFollowsTheRouteOutsideTransactions() {
    fillBoth();
    routedNode(Map.of())
        .factory
        .inSession(
            session -> {
              assertThat(both(session)).containsOnly(10);
              session.clear();
              current = south;
              assertThat(both(session)).containsOnly(20);
            });
  }

  @Test
  void aWriteToThePrimaryEndsWhatWasReadFromAReplica() {
    fillBoth();
    south.sql("update Item set price = 10");
    current = south;
    Node node = routedNode(Map.of());

    current = north;
    node.write(setPrice(1, 11));
    south.sql("update Item set price = 11");
    current = south;
    assertThat(node.read(RoutingTest::both)).containsOnly(11);
  }

  @Test
  void aHitTakesNoConnectionIfTheDatabaseIsSaidToBeSingle() {
    fillBoth();
    Node node = routedNode(Map.of("tieredcache.hibernate.single-database", "true"));
    int before = connections.get();
    node.factory.inSession(session -> assertThat(price(1).apply(session)).isEqualTo(10));
    assertThat(connections).hasValue(before);
  }

  @Test
  void aConnectionThatTheApplicationSuppliesOrSwitchesIsAskedToo() throws SQLException {
    fillBoth();
    Node node = north.node(Item.class);
    node.warm(RoutingTest::both);
    try (Connection supplied = south.connect();
        Session session = node.factory.withOptions().connection(supplied).openSession()) {
      assertThat(both(session)).containsOnly(20);
    }

    String other = north.name + "b";
    north.sql(
        "create schema %s; create table %1$s.Item as select 1 id, 30 as price".formatted(other));
    node.write(
        session -> {
          String usual = session.doReturningWork(Connection::getSchema);
          session.doWork(
              jdbc -> jdbc.createStatement().execute("set schema '" + stored(jdbc, other) + "'"));
          assertThat(both(session)).containsOnly(30);
          session.doWork(jdbc -> jdbc.setSchema(usual));
        });
    assertThat(node.warm(RoutingTest::both)).containsOnly(10);
    assertThat(node.hit(RoutingTest::both)).containsOnly(10);
    north.sql("drop schema " + other + " cascade");
  }

  private static String stored(Connection connection, String name) throws SQLException {
    return connection.getMetaData().storesUpperCaseIdentifiers()
        ? name.toUpperCase(java.util.Locale.ROOT)
        : name;
  }
}
