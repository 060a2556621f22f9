package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.RedisServer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The stories of docs/transactions.md, on a real database. */
class TransactionExamplesTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private String url;

  @BeforeEach
  void createProduct(@TempDir Path directory) throws SQLException {
    url = "jdbc:h2:" + directory.resolve("shop") + ";WRITE_DELAY=0";
    try (Connection connection = DriverManager.getConnection(url)) {
      run(connection, "CREATE TABLE product AS SELECT 42 id, 10 price");
    }
  }

  private static TieredCache<Long, Integer> prices(TieredCacheManager node, String url) {
    return node.cache("prices", Long.class, Integer.class)
        .strictReads(true)
        .build(
            id -> {
              try (Connection connection = DriverManager.getConnection(url)) {
                return priceOf(connection, id);
              }
            });
  }

  private static void run(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private static Integer priceOf(Connection connection, long id) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("SELECT price FROM product WHERE id = " + id)) {
      return row.next() ? row.getInt(1) : null;
    }
  }

  private static Connection begin(String url) throws SQLException {
    Connection connection = DriverManager.getConnection(url);
    connection.setAutoCommit(false);
    return connection;
  }

  @Test
  void aCommittedChangeReachesAllNodes() throws SQLException {
    TieredCacheManager caches = nodes.start();
    var prices = prices(caches, url);
    var elsewhere = prices(nodes.start(), url);
    try (Connection connection = begin(url)) {
      assertThat(elsewhere.get(42L)).isEqualTo(10);
      // docs:start transactions-commit
      try (CacheTransaction tx = caches.beginTransaction()) { // before the first SQL
        run(connection, "UPDATE product SET price = 12 WHERE id = 42");
        prices.invalidate(42L);
        tx.commit(connection::commit); // closing without this is a rollback
      }
      // docs:end
      assertThat(elsewhere.get(42L)).isEqualTo(12);
    }
  }

  @Test
  void aRowThatIsRolledBackIsNotShared() throws SQLException {
    TieredCacheManager caches = nodes.start();
    var prices = prices(caches, url);
    try (Connection connection = begin(url)) {
      try (CacheTransaction unused = caches.beginTransaction()) {
        run(connection, "UPDATE product SET price = 12");
        assertThat(prices.get(42L, id -> priceOf(connection, id))).isEqualTo(12);
        connection.rollback();
      }
      assertThat(prices.get(42L)).isEqualTo(10);
    }
  }

  @Test
  void aRowFromAnOldSnapshotIsNotShared() throws SQLException {
    TieredCacheManager caches = nodes.start();
    var prices = prices(caches, url);
    var elsewhere = prices(nodes.start(), url);
    try (Connection connection = begin(url);
        Connection other = DriverManager.getConnection(url)) {
      connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
      try (CacheTransaction tx = caches.beginTransaction()) {
        assertThat(priceOf(connection, 42)).isEqualTo(10);
        run(other, "UPDATE product SET price = 12");
        elsewhere.invalidate(42L);
        assertThat(prices.get(42L, id -> priceOf(connection, id))).isEqualTo(10);
        tx.commit(connection::commit);
      }
      assertThat(elsewhere.get(42L)).isEqualTo(12);
    }
  }

  @Test
  void aWriterThatIsKilledAfterItsCommitLeavesNothingStale() {
    var prices = prices(nodes.start(), url);
    assertThat(prices.get(42L)).isEqualTo(10);
    try (ChildJvm writer =
        ChildJvm.start(
            ChildJvm.QUICK_START,
            Writer.class,
            RedisServer.shared().uri(),
            nodes.namespace(),
            url)) {
      assertThat(writer.receive(Nodes.PATIENCE.multipliedBy(3))).isEqualTo("committed");
      writer.kill();
    }
    assertThat(prices.get(42L)).isEqualTo(12);
  }

  /** Commits a new price, and then waits to be killed. */
  public static final class Writer {
    public static void main(String[] arguments) throws Exception {
      TieredCacheManager caches =
          TieredCacheManager.builder(arguments[1])
              .redis(arguments[0])
              .redisTimeout(Nodes.PATIENCE)
              .build();
      var prices = prices(caches, arguments[2]);
      Connection connection = begin(arguments[2]);
      try (CacheTransaction tx = caches.beginTransaction()) {
        run(connection, "UPDATE product SET price = 12");
        prices.invalidate(42L);
        tx.commit(
            () -> {
              connection.commit();
              System.out.println("committed");
              new CountDownLatch(1).await();
            });
      }
    }
  }
}
