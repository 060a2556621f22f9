package io.tieredcache.hibernate.internal.transaction;

import java.util.List;
import javax.sql.DataSource;
import org.hibernate.engine.jdbc.connections.spi.ConnectionProvider;
import org.hibernate.service.ServiceRegistry;
import org.jspecify.annotations.Nullable;

/**
 * Recognizes the pools and drivers whose connections all lead to one database. Any other source may
 * route, which costs each transaction a question to its connection but can never mix tenants.
 */
final class RoutingDetector {
  private static final List<String> PLAIN_PREFIXES =
      List.of(
          "com.zaxxer.hikari.",
          "org.apache.commons.dbcp2.",
          "org.apache.tomcat.dbcp.",
          "org.apache.tomcat.jdbc.",
          "com.mchange.v2.c3p0.",
          "io.agroal.pool.",
          "com.alibaba.druid.pool.DruidDataSource",
          "org.jboss.jca.",
          "oracle.ucp.",
          "oracle.jdbc.",
          "org.postgresql.",
          "com.mysql.",
          "org.mariadb.",
          "com.microsoft.sqlserver.",
          "org.h2.",
          "org.hsqldb.",
          "org.springframework.jdbc.datasource.DriverManagerDataSource",
          "org.springframework.jdbc.datasource.SimpleDriverDataSource",
          "org.springframework.jdbc.datasource.SingleConnectionDataSource",
          "org.springframework.jdbc.datasource.embedded.");

  /** Spring's wrappers, which change when a connection is taken but not where it leads. */
  private static final List<String> WRAPPERS =
      List.of(
          "org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy",
          "org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy");

  private RoutingDetector() {}

  /** Returns false also with a provider of tenants' connections, since Hibernate names those. */
  static boolean mayRoute(ServiceRegistry services) {
    ConnectionProvider provider = services.getService(ConnectionProvider.class);
    if (provider == null) {
      return false;
    }
    if (!provider.getClass().getName().startsWith("org.hibernate.")) {
      return true;
    }
    return provider.isUnwrappableAs(DataSource.class)
        && !isPlain(provider.unwrap(DataSource.class));
  }

  private static boolean isPlain(@Nullable Object source) {
    if (source == null) {
      return false;
    }
    String name = source.getClass().getName();
    if (!WRAPPERS.contains(name)) {
      return PLAIN_PREFIXES.stream().anyMatch(name::startsWith);
    }
    try {
      return isPlain(source.getClass().getMethod("getTargetDataSource").invoke(source));
    } catch (ReflectiveOperationException unknown) {
      return false;
    }
  }
}
