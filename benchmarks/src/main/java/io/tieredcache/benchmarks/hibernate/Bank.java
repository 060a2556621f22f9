package io.tieredcache.benchmarks.hibernate;

import com.google.common.base.Throwables;
import io.tieredcache.benchmarks.peers.Servers;
import jakarta.persistence.PersistenceException;
import java.sql.SQLException;
import java.util.Properties;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.h2.tools.Server;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.StaleStateException;
import org.hibernate.cfg.Configuration;

/** One instance of the application, on an H2 server. */
final class Bank implements AutoCloseable {
  final SessionFactory factory;

  private final LongAdder statements = new LongAdder();

  Bank(Provider provider, Servers servers, String namespace, int databasePort) {
    Configuration configuration = new Configuration().addAnnotatedClass(Account.class);
    Properties properties = configuration.getProperties();
    properties.putAll(provider.properties(servers, namespace));
    properties.put(
        "hibernate.connection.url",
        "jdbc:h2:tcp://127.0.0.1:%d/mem:%s;DB_CLOSE_DELAY=-1;LOCK_TIMEOUT=30000"
            .formatted(databasePort, namespace));
    properties.put("hibernate.connection.pool_size", "64");
    properties.put("hibernate.connection.provider_disables_autocommit", "true");
    properties.put("hibernate.hbm2ddl.auto", "update");
    configuration.setStatementInspector(
        sql -> {
          statements.increment();
          return sql;
        });
    factory = configuration.buildSessionFactory();
  }

  /** Starts a database server on the loopback address. */
  static Server startDatabase() throws SQLException {
    System.setProperty("h2.bindAddress", "127.0.0.1");
    System.setProperty("org.jboss.logging.provider", "slf4j");
    System.setProperty("org.slf4j.simpleLogger.log.org.hibernate", "error");
    return Server.createTcpServer("-tcpPort", "0", "-ifNotExists", "-tcpDaemon").start();
  }

  void openAccounts(int count) {
    factory.inTransaction(
        session -> {
          for (int id = 0; id < count; id++) {
            Account account = new Account();
            account.id = id;
            session.persist(account);
          }
        });
  }

  static int queryBalance(Session session, int id) {
    return session
        .createSelectionQuery("select balance from Account where id = :id", Integer.class)
        .setParameter("id", id)
        .setCacheable(true)
        .getSingleResult();
  }

  /** Runs a transaction, and returns false if it lost to another writer of the same account. */
  boolean tryWrite(Consumer<Session> work) {
    try {
      factory.inTransaction(work);
      return true;
    } catch (PersistenceException e) {
      if (Throwables.getCausalChain(e).stream().noneMatch(StaleStateException.class::isInstance)) {
        throw e;
      }
      return false;
    }
  }

  /** Returns how many SQL statements this instance has prepared. */
  long statements() {
    return statements.sum();
  }

  @Override
  public void close() {
    factory.close();
  }
}
