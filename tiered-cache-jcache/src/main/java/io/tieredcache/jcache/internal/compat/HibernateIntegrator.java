package io.tieredcache.jcache.internal.compat;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.tieredcache.jcache.internal.spec.Specification;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import javax.cache.CacheException;
import javax.cache.CacheManager;
import org.hibernate.SessionFactory;
import org.hibernate.SessionFactoryObserver;
import org.hibernate.Version;
import org.hibernate.boot.Metadata;
import org.hibernate.boot.spi.BootstrapContext;
import org.hibernate.cache.spi.RegionFactory;
import org.hibernate.engine.jdbc.connections.spi.JdbcConnectionAccess;
import org.hibernate.engine.jdbc.spi.JdbcServices;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.integrator.spi.Integrator;
import org.hibernate.mapping.PersistentClass;
import org.hibernate.service.ServiceRegistry;
import org.hibernate.service.spi.SessionFactoryServiceRegistry;
import org.jspecify.annotations.Nullable;

/**
 * Notices that {@code hibernate-jcache} keeps its regions in this provider. Only Hibernate's
 * service loader uses this class, whatever the version, so it calls only what all versions have.
 */
public final class HibernateIntegrator implements Integrator {
  private static final String THIS_JVM = UUID.randomUUID().toString();

  /** Called by the service loader. */
  public HibernateIntegrator() {}

  @Override
  public void integrate(
      Metadata metadata, BootstrapContext bootstrap, SessionFactoryImplementor factory) {
    watch(metadata, factory);
  }

  @Override
  @SuppressWarnings("deprecation") // Hibernate 5 has only this form.
  public void integrate(
      Metadata metadata, SessionFactoryImplementor factory, SessionFactoryServiceRegistry unused) {
    watch(metadata, factory);
  }

  @Override
  public void disintegrate(
      SessionFactoryImplementor factory, SessionFactoryServiceRegistry services) {}

  private static void watch(Metadata metadata, SessionFactoryImplementor factory) {
    List<String> entities =
        metadata.getEntityBindings().stream().map(PersistentClass::getEntityName).sorted().toList();
    boolean transactional =
        metadata.getEntityBindings().stream()
            .anyMatch(
                entity -> "transactional".equalsIgnoreCase(entity.getCacheConcurrencyStrategy()));
    factory.addObserver(
        new SessionFactoryObserver() {
          @Override
          public void sessionFactoryCreated(SessionFactory created) {
            ServiceRegistry services = factory.getServiceRegistry();
            HibernateRoute route = routeOf(services.getService(RegionFactory.class));
            if (route != null) {
              checkInternals();
              route.start(() -> digest(databaseOf(services) + entities), transactional);
            }
          }
        });
  }

  private static @Nullable HibernateRoute routeOf(@Nullable RegionFactory regions) {
    try {
      return regions != null
              && regions.getClass().getMethod("getCacheManager").invoke(regions)
                  instanceof CacheManager manager
          ? manager.unwrap(HibernateRoute.class)
          : null;
    } catch (ReflectiveOperationException | RuntimeException anotherFactoryOrProvider) {
      return null;
    }
  }

  /** A lock that was not recognized would be hidden from other applications' nodes, or dropped. */
  private static void checkInternals() {
    try {
      for (String name : List.of(HibernateRoute.LOCK_CLASS, HibernateRoute.QUERY_KEY_CLASS)) {
        Class.forName(name, false, RegionFactory.class.getClassLoader());
      }
    } catch (ClassNotFoundException e) {
      throw new CacheException(
          "Tiered Cache does not support Hibernate " + Version.getVersionString(), e);
    }
  }

  /** A database that cannot be named is taken for one that no other JVM uses. */
  private static String databaseOf(ServiceRegistry services) {
    try {
      JdbcConnectionAccess connections =
          services.getService(JdbcServices.class).getBootstrapJdbcConnectionAccess();
      Connection connection = connections.obtainConnection();
      try {
        DatabaseMetaData metadata = connection.getMetaData();
        String url = String.valueOf(metadata.getURL()).replaceFirst("\\?.*", "");
        String name = url + '\n' + connection.getCatalog() + '\n' + connection.getSchema();
        if (!connection.getAutoCommit()) {
          connection.rollback();
        }
        return url.matches("jdbc:\\w+::?mem(ory)?:.*") ? name + THIS_JVM : name;
      } finally {
        connections.releaseConnection(connection);
      }
    } catch (SQLException | RuntimeException e) {
      Specification.log.warn(
          "The database could not be identified, so this node shares no entries of Hibernate's."
              + " Set tieredcache.namespace",
          e);
      return UUID.randomUUID().toString();
    }
  }

  private static long digest(String text) {
    return Hashing.sha256().hashString(text, UTF_8).asLong();
  }
}
