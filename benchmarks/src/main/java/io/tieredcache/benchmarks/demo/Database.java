package io.tieredcache.benchmarks.demo;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.h2.jdbcx.JdbcConnectionPool;
import org.h2.jdbcx.JdbcDataSource;
import org.h2.tools.Server;
import org.jspecify.annotations.Nullable;

/** The shop's H2 database, behind a TCP server that can be stopped. It counts its lookups. */
final class Database implements AutoCloseable {
  static final int PRODUCTS = 5_000;

  /** Enough for every load that three nodes allow at once. */
  private static final int CONNECTIONS = 3 * 64;

  private final String password = UUID.randomUUID().toString();
  private final LongAdder queries = new LongAdder();

  /** Keeps the tables alive while the server is stopped. */
  private final Connection owner;

  private Server server;
  private volatile JdbcConnectionPool pool;

  Database() throws SQLException {
    System.setProperty("h2.bindAddress", "127.0.0.1");
    owner = source("jdbc:h2:mem:shop").getConnection();
    server = Server.createTcpServer("-tcpPort", "0").start();
    pool = connect();
    update("create table product (id bigint primary key, name varchar, price int)");
    update("insert into product select x, 'Teapot ' || x, 20 from system_range(1, ?)", PRODUCTS);
  }

  @Nullable Product find(long id) throws SQLException {
    queries.increment();
    List<Product> found = select("select * from product where id = ?", id);
    return found.isEmpty() ? null : found.get(0);
  }

  Stream<Long> allIds() throws SQLException {
    return select("select * from product").stream().map(Product::id);
  }

  void save(long id, int price) throws SQLException {
    update("merge into product key (id) values (?, ?, ?)", id, "Teapot " + id, price);
  }

  /** Returns the lookups since the last call. */
  long takeQueryCount() {
    return queries.sumThenReset();
  }

  void stop() {
    server.stop();
  }

  void restart() throws SQLException {
    server = Server.createTcpServer("-tcpPort", "0").start();
    pool = connect();
  }

  @Override
  public void close() throws SQLException {
    pool.dispose();
    server.stop();
    owner.close();
  }

  private JdbcConnectionPool connect() {
    JdbcConnectionPool connections =
        JdbcConnectionPool.create(
            source("jdbc:h2:tcp://127.0.0.1:" + server.getPort() + "/mem:shop"));
    connections.setMaxConnections(CONNECTIONS);
    return connections;
  }

  private JdbcDataSource source(String url) {
    JdbcDataSource source = new JdbcDataSource();
    source.setURL(url + ";TRACE_LEVEL_SYSTEM_OUT=0;TRACE_LEVEL_FILE=0");
    source.setUser("shop");
    source.setPassword(password);
    return source;
  }

  private void update(String sql, Object... parameters) throws SQLException {
    try (Connection connection = pool.getConnection();
        PreparedStatement statement = prepare(connection, sql, parameters)) {
      statement.executeUpdate();
    }
  }

  private List<Product> select(String sql, Object... parameters) throws SQLException {
    try (Connection connection = pool.getConnection();
        PreparedStatement statement = prepare(connection, sql, parameters);
        ResultSet rows = statement.executeQuery()) {
      List<Product> products = new ArrayList<>();
      while (rows.next()) {
        products.add(new Product(rows.getLong("id"), rows.getString("name"), rows.getInt("price")));
      }
      return products;
    }
  }

  private static PreparedStatement prepare(Connection connection, String sql, Object... parameters)
      throws SQLException {
    PreparedStatement statement = connection.prepareStatement(sql);
    for (int i = 0; i < parameters.length; i++) {
      statement.setObject(i + 1, parameters[i]);
    }
    return statement;
  }
}
