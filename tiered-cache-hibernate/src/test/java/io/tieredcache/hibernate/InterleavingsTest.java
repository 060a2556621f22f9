package io.tieredcache.hibernate;

import static io.tieredcache.hibernate.Item.price;
import static io.tieredcache.hibernate.Item.queriedPrice;
import static io.tieredcache.hibernate.Item.setPrice;
import static io.tieredcache.hibernate.TwoNodes.a;
import static io.tieredcache.hibernate.TwoNodes.b;
import static io.tieredcache.hibernate.TwoNodes.site;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.hibernate.Model.Ledger;
import io.tieredcache.spi.Timekeeper;
import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.RedisServer;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.hibernate.Session;
import org.junit.jupiter.api.Test;

/** Each race is forced by running one transaction inside a chosen moment of another. */
class InterleavingsTest {
  private final long id = Item.create(a, 1);

  /** The price, as an entity and through the query cache. */
  private List<Integer> both(Session session) {
    return List.of(price(id).apply(session), queriedPrice(id).apply(session));
  }

  private void evict() {
    a.factory.getCache().evictEntityData(Item.class, id);
    b.manager().sync();
  }

  private void assertEverywhere(int price) {
    for (Node node : List.of(a, b, a, b)) {
      assertThat(node.warm(this::both)).containsOnly(price);
    }
    assertThat(b.hit(this::both)).containsOnly(price);
  }

  private void loadAround(Consumer<Session> write) {
    evict();
    b.write(
        reader -> {
          assertThat(both(reader)).containsOnly(1);
          a.write(write);
        });
  }

  @Test
  void aLoadRacingACommit() {
    loadAround(setPrice(id, 2));
    assertEverywhere(2);
  }

  @Test
  void aLoadRacingADelete() {
    loadAround(session -> session.remove(session.find(Item.class, id)));
    assertThat(b.<Item>read(session -> session.find(Item.class, id))).isNull();
  }

  @Test
  void bulkHqlDuringALoad() {
    loadAround(
        s -> s.createMutationQuery("update Item set price = 2 where id = " + id).executeUpdate());
    assertEverywhere(2);
  }

  @Test
  void aLoadThatEndsAfterANewerQueryHasRemadeTheTablesToken() {
    b.write(
        reader -> {
          assertThat(queriedPrice(id).apply(reader)).isEqualTo(1);
          a.write(setPrice(id, 2));
          assertThat(a.read(queriedPrice(id))).isEqualTo(2);
        });
    assertEverywhere(2);
  }

  @Test
  void loadsJustBeforeAndJustAfterTheDatabaseCommits() {
    List<List<Integer>> seen = new ArrayList<>();
    b.warm(this::both);
    a.write(
        writer -> {
          setPrice(id, 2).accept(writer);
          Node.aroundCommit(
              writer, () -> seen.add(b.warm(this::both)), () -> seen.add(b.read(this::both)));
        });
    assertThat(seen).containsExactly(List.of(1, 1), List.of(2, 2));
    assertEverywhere(2);
  }

  @Test
  void aSnapshotFromBeforeTheCommitIsNotCached() {
    try (Site snapshots = new Site().with("hibernate.connection.isolation", "SERIALIZABLE")) {
      Node reading = snapshots.node(Item.class);
      Node writing = snapshots.node(Item.class);
      snapshots.sql("insert into Item (id, price) values (%d, 1)".formatted(id));
      reading.write(
          reader -> {
            reader.createSelectionQuery("select count(*) from Item", Long.class).getResultList();
            writing.write(setPrice(id, 2));
            assertThat(both(reader)).containsOnly(1);
          });
      assertThat(reading.read(this::both)).containsOnly(2);
    }
  }

  @Test
  void aCursorFromBeforeTheCommitIsNotCached() {
    evict();
    b.write(
        reader -> {
          try (var cursor =
              reader
                  .createSelectionQuery("from Item where id = " + id, Item.class)
                  .getResultStream()) {
            a.write(session -> session.remove(session.find(Item.class, id)));
            reader.find(Item.class, id); // A miss, which the cursor's row must not answer.
            assertThat(cursor.toList()).hasSize(1);
          }
        });
    assertThat(b.<Item>read(session -> session.find(Item.class, id))).isNull();
  }

  @Test
  void twoWritersWhoseUnlocksComeInTheOppositeOrder() {
    List<List<Integer>> seen = new ArrayList<>();
    a.write(
        first -> {
          setPrice(id, 2).accept(first);
          Node.aroundCommit(
              first,
              () -> {},
              () -> {
                b.write(setPrice(id, 3));
                seen.add(b.warm(this::both));
                seen.add(b.miss(this::both));
              });
        });
    assertThat(seen).containsOnly(List.of(3, 3)).hasSize(2);
    assertEverywhere(3);
  }

  @Test
  void theFirstWritersUnlockLeavesTheSecondsLock() {
    CompletableFuture<Void> secondLocked = new CompletableFuture<>();
    CompletableFuture<Void> firstUnlocked = new CompletableFuture<>();
    List<List<Integer>> seen = new ArrayList<>();
    Runnable second =
        () ->
            b.write(
                writer -> {
                  setPrice(id, 3).accept(writer);
                  Node.aroundCommit(
                      writer,
                      () -> {
                        secondLocked.complete(null);
                        firstUnlocked.join();
                        seen.add(a.warm(this::both));
                      },
                      () -> seen.add(a.read(this::both)));
                });
    List<CompletableFuture<Void>> running = new ArrayList<>();
    a.write(
        first -> {
          setPrice(id, 2).accept(first);
          Node.aroundCommit(
              first,
              () -> {},
              () -> {
                running.add(CompletableFuture.runAsync(second, task -> new Thread(task).start()));
                CompletableFuture.anyOf(secondLocked, running.get(0)).join();
              });
        });
    firstUnlocked.complete(null);
    running.get(0).join();
    assertThat(seen).containsExactly(List.of(2, 2), List.of(3, 3));
  }

  @Test
  void aRollbackLeavesNothingUncommittedAndNoLock() {
    Ledger ledger = new Ledger();
    try (Session session = a.factory.openSession()) {
      session.beginTransaction();
      setPrice(id, 2).accept(session);
      session.persist(ledger);
      session.flush();
      session.clear();
      assertThat(both(session)).containsOnly(2);
      assertThat(session.find(Ledger.class, ledger.id)).isNotNull();
      session.getTransaction().rollback();
    }
    assertEverywhere(1);
    assertThat(b.<Ledger>read(session -> session.find(Ledger.class, ledger.id))).isNull();
  }

  @Test
  void aRollbackOfPlainJdbcLeavesNothingUncommitted() {
    evict();
    try (Session session = a.factory.openSession()) {
      session.beginTransaction();
      session.doWork(
          connection -> {
            try (var statement = connection.createStatement()) {
              statement.execute("update Item set price = 2 where id = " + id);
            }
          });
      assertThat(both(session)).containsOnly(2);
      session.getTransaction().rollback();
    }
    assertEverywhere(1);
  }

  @Test
  void aTransactionThatAsksForDirtyReadsCachesNothingUncommitted() {
    try (Site own = new Site()) {
      Node writing = own.node(Item.class);
      Node dirty = own.node(Item.class);
      Node bystander = own.node(Item.class);
      own.sql("insert into Item (id, price) values (%d, 1)".formatted(id));
      try (Session writer = writing.factory.openSession()) {
        writer.beginTransaction();
        setPrice(id, 2).accept(writer);
        writer.flush();
        dirty.write(
            reader -> {
              reader.doWork(
                  jdbc -> jdbc.setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED));
              assertThat(both(reader)).isSubsetOf(1, 2); // PostgreSQL has no dirty reads.
            });
        assertThat(bystander.read(this::both)).containsOnly(1);
        writer.getTransaction().rollback();
      }
    }
  }

  @Test
  void anEvictedTimestampMeansChangedNow() {
    try (Site quiet = new Site()) {
      Node writer = quiet.node(Item.class);
      long item = Item.create(writer, 1);
      writer.warm(queriedPrice(item));
      writer.write(setPrice(item, 2));
      writer.warm(s -> s.createSelectionQuery("from Item", Item.class).setCacheable(true).list());

      List<?> tokens =
          (List<?>) RedisServer.shared().command("KEYS", "*" + quiet.name + "*timestamps*");
      assertThat(tokens).isNotEmpty();
      tokens.forEach(key -> RedisServer.shared().command("DEL", (String) key));
      assertThat(quiet.node(Item.class).miss(queriedPrice(item))).isEqualTo(2);
    }
  }

  @Test
  void skewedClocks() {
    try (Site skewed = new Site();
        TieredCacheManager slow = managerOf(skewed, Duration.ofHours(-5));
        TieredCacheManager fast = managerOf(skewed, Duration.ofHours(5))) {
      Node behind = skewed.node(Map.of(TieredRegionFactory.MANAGER, slow), Item.class);
      Node ahead = skewed.node(Map.of(TieredRegionFactory.MANAGER, fast), Item.class);
      long item = Item.create(behind, 0);
      for (int price = 1; price <= 4; price++) {
        Node writer = price % 2 == 0 ? behind : ahead;
        Node reader = price % 2 == 0 ? ahead : behind;
        writer.write(setPrice(item, price));
        assertThat(reader.warm(queriedPrice(item))).isEqualTo(price);
        assertThat(reader.warm(price(item))).isEqualTo(price);
        assertThat(writer.hit(queriedPrice(item))).isEqualTo(price);
        assertThat(writer.hit(price(item))).isEqualTo(price);
      }
      ahead.close();
      fast.sync(); // A manager that was handed in stays open.
    }
  }

  private static TieredCacheManager managerOf(Site site, Duration skew) {
    return TieredCacheManager.builder(site.name)
        .redis(RedisServer.shared().uri())
        .redisTimeout(Duration.ofSeconds(10))
        .timekeeper(
            new Timekeeper() {
              @Override
              public long nanoTime() {
                return System.nanoTime() + skew.toNanos();
              }

              @Override
              public void schedule(Runnable task, Duration delay) {
                CompletableFuture.delayedExecutor(delay.toNanos(), TimeUnit.NANOSECONDS)
                    .execute(task);
              }
            })
        .build();
  }

  @Test
  void aWriterKilledBetweenCommitAndUnlock() {
    Map<String, Object> properties = new HashMap<>(site.properties);
    properties.keySet().removeIf(key -> key.startsWith("tieredcache.kafka"));
    properties.put("tieredcache.hibernate.lock-timeout", "2s");
    List<String> options = new ArrayList<>(ChildJvm.QUICK_START);
    properties.forEach((key, value) -> options.add("-D" + key + "=" + value));
    b.warm(this::both);
    try (ChildJvm writer = ChildJvm.start(options, Writer.class, Long.toString(id));
        Session slowReader = b.factory.openSession()) {
      assertThat(writer.receive(Duration.ofSeconds(100))).isEqualTo("locked");
      b.manager().sync();
      slowReader.beginTransaction().commit();
      slowReader.beginTransaction();
      assertThat(both(slowReader)).containsOnly(1);
      assertThat(writer.ask("commit")).isEqualTo("committed");
      writer.kill();

      assertThat(a.read(this::both)).containsOnly(2);
      await().pollDelay(Duration.ofSeconds(2)).until(() -> true);
      slowReader.getTransaction().commit(); // Offers the old row, now that the lock has expired.
    }
    assertEverywhere(2);
  }

  /** Commits a price when told to, and then waits to be killed. */
  static final class Writer {
    public static void main(String[] args) {
      Scanner orders = new Scanner(System.in, "UTF-8");
      new Node(Map.of(), Item.class)
          .write(
              session -> {
                setPrice(Long.parseLong(args[0]), 2).accept(session);
                Node.aroundCommit(
                    session, () -> report("locked", orders), () -> report("committed", orders));
              });
    }

    private static void report(String state, Scanner orders) {
      System.out.println(state);
      orders.nextLine();
    }

    private Writer() {}
  }
}
