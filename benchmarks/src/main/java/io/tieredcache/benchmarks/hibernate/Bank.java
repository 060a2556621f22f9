package io.tieredcache.benchmarks.hibernate;

import com.google.common.base.Throwables;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.benchmarks.peers.Servers;
import io.tieredcache.benchmarks.speed.Trial;
import io.tieredcache.hibernate.TieredRegionFactory;
import jakarta.persistence.PersistenceException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.h2.tools.Server;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.StaleStateException;
import org.hibernate.cfg.Configuration;
import org.hibernate.engine.spi.SessionFactoryImplementor;

/** One instance of the application, on an H2 server. Its database ends with the last one. */
final class Bank implements AutoCloseable {
  static {
    // Each library reads these once, as it loads.
    System.setProperty("h2.bindAddress", "127.0.0.1");
    System.setProperty("org.jboss.logging.provider", "slf4j");
    System.setProperty("org.slf4j.simpleLogger.log.org.hibernate", "error");
  }

  final SessionFactory factory;

  private final LongAdder statements = new LongAdder();

  Bank(Provider provider, Servers servers, String namespace, int databasePort) {
    this(provider, servers, namespace, databasePort, accounts(provider));
  }

  private Bank(
      Provider provider,
      Servers servers,
      String namespace,
      int databasePort,
      Configuration configuration) {
    Properties properties = configuration.getProperties();
    properties.putAll(provider.properties(servers, namespace));
    properties.put(
        "hibernate.connection.url",
        "jdbc:h2:tcp://127.0.0.1:%d/mem:%s;LOCK_TIMEOUT=30000".formatted(databasePort, namespace));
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

  static Configuration mapping(List<? extends Class<?>> entities) {
    Configuration mapping = new Configuration();
    entities.forEach(mapping::addAnnotatedClass);
    return mapping;
  }

  /** Maps {@link Account}, with the query cache on if there is a cache. */
  static Configuration accounts(Provider provider) {
    return mapping(List.of(Account.class))
        .setProperty("hibernate.cache.use_query_cache", provider != Provider.NONE);
  }

  /** Starts a database and one instance, which both end with the trial. */
  static Bank open(Trial trial, Provider provider, Configuration mapping) {
    Server database = startDatabase();
    trial.<AutoCloseable>closing(database::stop);
    Bank bank =
        trial.closing(
            new Bank(provider, trial.servers(), trial.namespace(), database.getPort(), mapping));
    bank.manager().ifPresent(trial::watch);
    return bank;
  }

  /** Returns the node of Tiered Cache, if that is the provider. */
  Optional<TieredCacheManager> manager() {
    return factory.unwrap(SessionFactoryImplementor.class).getCache().getRegionFactory()
            instanceof TieredRegionFactory ours
        ? Optional.of(ours.manager())
        : Optional.empty();
  }

  /** Starts a database server on the loopback address. */
  static Server startDatabase() {
    try {
      return Server.createTcpServer("-tcpPort", "0", "-ifNotExists", "-tcpDaemon").start();
    } catch (SQLException e) {
      throw new IllegalStateException("H2 did not start", e);
    }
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
