package io.tieredcache.hibernate.internal.transaction;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Tells which database one session is using. A data source may choose one by tenant or by whether
 * the transaction writes, an application may switch its connection's schema, and Hibernate hears of
 * neither. Each database's entries are then kept apart, as tenants' are.
 */
public final class RouteResolver {
  /** The name of the database that was found at the start, if the data source has no other. */
  public static final String ONLY_DATABASE = "";

  private final Database database;
  private final ConnectionWatcher connections;
  private @Nullable Connection askedConnection;
  private int askedAtSwitch;
  private @Nullable String name;

  RouteResolver(Database database, ConnectionWatcher connections) {
    this.database = database;
    this.connections = connections;
  }

  /**
   * Returns a name of fixed length for the database, or {@link #ONLY_DATABASE}, or null if the
   * connection does not tell. Where that must be asked, this takes a connection as a miss would.
   */
  public @Nullable String name() {
    int switches = connections.schemaSwitches();
    if (!database.isRouted() && switches == 0 && !connections.isSupplied()) {
      return ONLY_DATABASE;
    }
    return connections.ask(
        connection -> {
          if (connection != askedConnection || switches != askedAtSwitch) {
            name = nameOf(connection);
            askedConnection = connection;
            askedAtSwitch = switches;
          }
          return name;
        });
  }

  private @Nullable String nameOf(Connection connection) {
    try {
      String address = Database.addressOf(connection);
      return !database.isRouted() && address.equals(database.address())
          ? ONLY_DATABASE
          : Digest.of(address).substring(0, 32);
    } catch (SQLException e) {
      Log.log.debug("A connection does not name its database, so it bypasses the cache", e);
      return null;
    }
  }
}
