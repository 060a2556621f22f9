package io.tieredcache.hibernate.internal.transaction;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.UUID;
import org.hibernate.HibernateException;
import org.hibernate.boot.spi.SessionFactoryOptions;
import org.hibernate.engine.jdbc.connections.spi.JdbcConnectionAccess;
import org.hibernate.engine.jdbc.spi.JdbcServices;
import org.hibernate.jdbc.ReturningWork;
import org.hibernate.resource.transaction.spi.TransactionCoordinatorBuilder;

/**
 * What the cache must know of the database.
 *
 * @param name equal on nodes that may read each other's entries. Invalidations do not depend on it,
 *     so two names for one database cost hits, never correctness.
 * @param address what a connection said of its database at the start, or empty
 * @param isRouted whether connections may lead to other databases too: see {@link RouteResolver}
 * @param isolation the JDBC level that connections start with
 * @param allowsDirtyReads whether a single transaction can ask for that
 * @param earlySnapshots whether a transaction's snapshot may be older than its session
 * @param hidesSnapshots whether a transaction that reports READ COMMITTED may have one snapshot, as
 *     Oracle's read-only ones do
 */
public record Database(
    String name,
    String address,
    boolean isRouted,
    int isolation,
    boolean allowsDirtyReads,
    boolean earlySnapshots,
    boolean hidesSnapshots) {
  private static final String THIS_JVM = UUID.randomUUID().toString();

  static Database inspect(SessionFactoryOptions options, String given, boolean routed) {
    // With routing, the key of each entry names its database.
    String givenName = routed && given.isEmpty() ? "routed" : given;
    boolean jta =
        options.getServiceRegistry().requireService(TransactionCoordinatorBuilder.class).isJta();
    try {
      return ask(
          options,
          connection -> {
            int isolation = connection.getTransactionIsolation();
            String product = connection.getMetaData().getDatabaseProductName();
            String address = addressOf(connection);
            return new Database(
                givenName.isEmpty() ? address : givenName,
                address,
                routed,
                isolation,
                !"PostgreSQL".equals(product) && !"Oracle".equals(product),
                jta && isolation > Connection.TRANSACTION_READ_COMMITTED,
                "Oracle".equals(product));
          });
    } catch (SQLException | HibernateException | UnsupportedOperationException e) {
      if (givenName.isEmpty()) {
        Log.log.warn(
            "The database could not be identified, so this node shares invalidations but no entries."
                + " Set tieredcache.hibernate.database to name it",
            e);
      }
      return new Database(
          givenName.isEmpty() ? UUID.randomUUID().toString() : givenName,
          "",
          routed,
          Connection.TRANSACTION_NONE,
          true,
          jta,
          true);
    }
  }

  /** A URL's parameters often differ by node; an in-memory database's URL means one in each JVM. */
  static String addressOf(Connection connection) throws SQLException {
    DatabaseMetaData metadata = connection.getMetaData();
    String url = String.valueOf(metadata.getURL()).replaceFirst("\\?.*", "");
    return String.join(
        "\n",
        url.matches("jdbc:\\w+::?mem(ory)?:.*") ? url + THIS_JVM : url,
        metadata.getUserName(),
        connection.getCatalog(),
        connection.getSchema());
  }

  /**
   * Returns whether the connection's schema has any table, or {@code otherwise} if it cannot tell.
   */
  static boolean hasTables(SessionFactoryOptions options, boolean otherwise) {
    String[] types = {"TABLE"};
    try {
      return ask(
          options,
          connection -> {
            DatabaseMetaData metadata = connection.getMetaData();
            try (ResultSet tables =
                metadata.getTables(connection.getCatalog(), connection.getSchema(), "%", types)) {
              return tables.next();
            }
          });
    } catch (SQLException | HibernateException | UnsupportedOperationException unknown) {
      return otherwise;
    }
  }

  private static <T> T ask(SessionFactoryOptions options, ReturningWork<T> question)
      throws SQLException {
    JdbcConnectionAccess connections =
        options
            .getServiceRegistry()
            .requireService(JdbcServices.class)
            .getBootstrapJdbcConnectionAccess();
    Connection connection = connections.obtainConnection();
    try {
      T answer = question.execute(connection);
      if (!connection.getAutoCommit()) {
        // Asking may have opened a snapshot, which no session should inherit.
        connection.rollback();
      }
      return answer;
    } finally {
      connections.releaseConnection(connection);
    }
  }
}
