package io.tieredcache.hibernate;

import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.h2.tools.Server;

/** A fresh database schema and namespace, and the nodes that share them. */
final class Site implements AutoCloseable {
  private static final String GIVEN_URL = System.getProperty("test.jdbc.url");
  private static final AtomicLong ids = new AtomicLong(1_000);
  private static Server h2;

  final String name = "s" + UUID.randomUUID().toString().replace("-", "");
  final Map<String, Object> properties = new HashMap<>();

  private final String url;
  private final List<Node> nodes = new ArrayList<>();

  Site() {
    if (GIVEN_URL == null) {
      url = "jdbc:h2:tcp://127.0.0.1:%d/mem:%s;DB_CLOSE_DELAY=-1".formatted(h2Port(), name);
    } else {
      url = GIVEN_URL + (GIVEN_URL.contains("?") ? "&" : "?") + "currentSchema=" + name;
      sql("create schema " + name);
    }
    properties.put("hibernate.connection.url", url);
    properties.put(
        "hibernate.connection.isolation", System.getProperty("test.isolation", "READ_COMMITTED"));
    properties.put("hibernate.generate_statistics", "true");
    properties.put("hibernate.session.events.log", "false");
    properties.put("hibernate.cache.use_query_cache", "true");
    properties.put("hibernate.cache.region.factory_class", "tiered");
    properties.put("tieredcache.namespace", name);
    properties.put("tieredcache.redis", RedisServer.shared().uri());
    properties.put("tieredcache.redis-timeout", "10s");
  }

  private static synchronized int h2Port() {
    try {
      if (h2 == null) {
        h2 = Server.createTcpServer("-tcpPort", "0", "-ifNotExists", "-tcpDaemon").start();
      }
      return h2.getPort();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  static long nextId() {
    return ids.incrementAndGet();
  }

  Site withKafka() {
    return with("tieredcache.kafka", KafkaServer.shared().bootstrapServers())
        .with("tieredcache.kafka-properties.request.timeout.ms", "20000");
  }

  Site with(String key, Object value) {
    properties.put(key, value);
    return this;
  }

  Node node(Class<?>... entities) {
    return node(Map.of(), entities);
  }

  /** Starts a node. The first one creates the tables. */
  Node node(Map<String, ?> own, Class<?>... entities) {
    Map<String, Object> all = new HashMap<>(properties);
    if (nodes.isEmpty()) {
      all.put("hibernate.hbm2ddl.auto", "update");
    }
    all.putAll(own);
    Node node = new Node(all, entities);
    nodes.add(node);
    return node;
  }

  Connection connect() throws SQLException {
    return DriverManager.getConnection(url);
  }

  /** Runs a statement behind Hibernate's back. */
  void sql(String sql) {
    try (Connection connection = connect();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    nodes.parallelStream().forEach(Node::close);
    sql(GIVEN_URL == null ? "shutdown" : "drop schema " + name + " cascade");
  }
}
