package io.tieredcache.hibernate;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.TieredCacheManager;
import jakarta.transaction.Synchronization;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.boot.registry.BootstrapServiceRegistryBuilder;
import org.hibernate.cache.spi.CacheImplementor;
import org.hibernate.cfg.Configuration;

/** One instance of an application. */
final class Node implements AutoCloseable {
  final SessionFactory factory;

  Node(Map<String, ?> properties, Class<?>... entities) {
    Configuration configuration =
        new Configuration(
            new BootstrapServiceRegistryBuilder()
                .applyClassLoader(entities[0].getClassLoader())
                .build());
    configuration.getProperties().putAll(properties);
    Arrays.stream(entities).forEach(configuration::addAnnotatedClass);
    factory = configuration.buildSessionFactory();
  }

  TieredCacheManager manager() {
    return ((TieredRegionFactory) ((CacheImplementor) factory.getCache()).getRegionFactory())
        .manager();
  }

  void write(Consumer<Session> work) {
    factory.inTransaction(work);
  }

  void persist(Object... entities) {
    write(session -> Arrays.stream(entities).forEach(session::persist));
  }

  @CanIgnoreReturnValue
  <T> T read(Function<Session, T> work) {
    return factory.fromTransaction(work);
  }

  /** Reads so that the result is cached: no earlier change is still to arrive and refuse it. */
  @CanIgnoreReturnValue
  <T> T warm(Function<Session, T> work) {
    manager().sync();
    return read(work);
  }

  /** Reads, and requires that the database was not asked. */
  <T> T hit(Function<Session, T> work) {
    long before = statements();
    T result = read(work);
    assertThat(statements() - before).as("statements of a cached read").isZero();
    return result;
  }

  /** Reads, and requires that the database was asked. */
  <T> T miss(Function<Session, T> work) {
    long before = statements();
    T result = read(work);
    assertThat(statements() - before).as("statements of an uncached read").isPositive();
    return result;
  }

  long statements() {
    return factory.getStatistics().getPrepareStatementCount();
  }

  /** Runs one task between the locking and the commit, and one between that and the unlocking. */
  static void aroundCommit(Session session, Runnable locked, Runnable committed) {
    session
        .getTransaction()
        .registerSynchronization(
            new Synchronization() {
              @Override
              public void beforeCompletion() {
                locked.run();
              }

              @Override
              public void afterCompletion(int status) {
                committed.run();
              }
            });
  }

  @Override
  public void close() {
    factory.close();
  }
}
