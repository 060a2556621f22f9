package io.tieredcache.hibernate.internal.transaction;

import com.google.common.reflect.TypeToken;
import io.tieredcache.hibernate.internal.compat.SessionInternals;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Function;
import org.hibernate.engine.jdbc.connections.spi.JdbcConnectionAccess;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.resource.jdbc.spi.LogicalConnectionImplementor;
import org.jspecify.annotations.Nullable;

/**
 * Watches the JDBC connections of one session, for what Hibernate does not report: a rollback to a
 * savepoint, a switch of the schema, whether a statement writes, and a stateless session's SQL.
 */
@SuppressWarnings("serial") // The session's field for it is transient.
public final class ConnectionWatcher implements JdbcConnectionAccess {
  /** A proxy has all its target's interfaces, so that an application can still cast it. */
  private static final ClassValue<Class<?>[]> INTERFACES =
      new ClassValue<>() {
        @Override
        protected Class<?>[] computeValue(Class<?> type) {
          return TypeToken.of(type).getTypes().interfaces().rawTypes().stream()
              .filter(each -> Modifier.isPublic(each.getModifiers()) && !each.isSealed())
              .toArray(Class<?>[]::new);
        }
      };

  private final SharedSessionContractImplementor session;
  private final Listener listener;
  private @Nullable JdbcConnectionAccess original;
  private boolean watching;
  private int schemaSwitches;
  private @Nullable Runnable onNextWrite;

  /** Hears of each call before the driver does. */
  interface Listener {
    void rollingBack();

    void isolationSet(int level);

    void beforeStatement();

    /** Is given all SQL of the session's own connection but plain queries. */
    void executing(String sql);
  }

  /** Steps in between a session that is being constructed and its connections. */
  ConnectionWatcher(SharedSessionContractImplementor session, Listener listener) {
    this.session = session;
    this.listener = listener;
    SessionInternals.setConnectionAccess(session, this);
  }

  /** False if the session has run no SQL, or does so on a connection that it borrowed. */
  boolean isWatching() {
    return watching;
  }

  /** Returns whether the application gave the session its connection. */
  boolean isSupplied() {
    return SessionInternals.isSupplied(logical());
  }

  /** Counts the times that the application has changed the schema of the session's connection. */
  int schemaSwitches() {
    return owner().schemaSwitches;
  }

  /** Applies a question to the session's connection, which is taken and kept as for a statement. */
  <T> @Nullable T ask(Function<Connection, @Nullable T> question) {
    boolean wasConnected = logical().isPhysicallyConnected();
    T answer = question.apply(logical().getPhysicalConnection());
    if (!wasConnected) {
      session.getJdbcCoordinator().afterStatementExecution();
    }
    return answer;
  }

  /** Runs the action before the next statement if that writes. False if it would not be seen. */
  public boolean ifNextStatementWrites(Runnable action) {
    ConnectionWatcher owner = owner();
    owner.onNextWrite = action;
    return owner.watching || !isSupplied();
  }

  public void expectNoStatement() {
    owner().onNextWrite = null;
  }

  /** Returns the watcher of the session's connection, which is the parent's for a child session. */
  private ConnectionWatcher owner() {
    return !watching
            && logical().isPhysicallyConnected()
            && logical().getPhysicalConnection() instanceof Proxy proxy
            && Proxy.getInvocationHandler(proxy) instanceof Watch watch
        ? watch.owner()
        : this;
  }

  private LogicalConnectionImplementor logical() {
    return session.getJdbcCoordinator().getLogicalConnection();
  }

  /**
   * The session makes its own access only while it has none, and not before it knows its tenant.
   */
  private JdbcConnectionAccess original() {
    if (original == null) {
      SessionInternals.setConnectionAccess(session, null);
      original = session.getJdbcConnectionAccess();
      SessionInternals.setConnectionAccess(session, this);
    }
    return original;
  }

  @Override
  public Connection obtainConnection() throws SQLException {
    Connection connection = original().obtainConnection();
    watching = true;
    return (Connection) watch(connection, connection);
  }

  @Override
  public void releaseConnection(Connection connection) throws SQLException {
    original().releaseConnection((Connection) unwatched(connection));
  }

  @Override
  public boolean supportsAggressiveRelease() {
    return original().supportsAggressiveRelease();
  }

  private Object watch(Object target, Object connection) {
    Class<?> type = target.getClass();
    return Proxy.newProxyInstance(
        type.getClassLoader(), INTERFACES.get(type), new Watch(target, connection));
  }

  private static Object unwatched(Object object) {
    return object instanceof Proxy && Proxy.getInvocationHandler(object) instanceof Watch watch
        ? watch.target
        : object;
  }

  private void inspect(String sql, Object connection) {
    listener.beforeStatement();
    Runnable onWrite = onNextWrite;
    onNextWrite = null;
    if (SqlClassifier.isPlainQuery(sql)) {
      return;
    }
    if (SqlClassifier.mayRollBack(sql)) {
      listener.rollingBack();
    }
    if (SqlClassifier.switchesSchema(sql)) {
      schemaSwitches++;
    }
    if (onWrite != null && SqlClassifier.mayWrite(sql)) {
      onWrite.run();
    }
    // Id generators take connections of their own, for tables that no entity has.
    if (logical().isPhysicallyConnected()
        && unwatched(logical().getPhysicalConnection()) == connection) {
      listener.executing(sql);
    }
  }

  /** Watches a connection or a plain statement. A prepared statement has shown its SQL already. */
  private final class Watch implements InvocationHandler {
    final Object target;
    final Object connection;

    Watch(Object target, Object connection) {
      this.target = target;
      this.connection = connection;
    }

    ConnectionWatcher owner() {
      return ConnectionWatcher.this;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
        throws Throwable {
      String name = method.getName();
      if (name.equals("rollback")) {
        listener.rollingBack();
      } else if (arguments != null && name.equals("setTransactionIsolation")) {
        listener.isolationSet((int) arguments[0]);
      } else if (name.equals("setSchema") || name.equals("setCatalog")) {
        schemaSwitches++;
      } else if (arguments != null && name.equals("equals")) {
        return target.equals(unwatched(arguments[0]));
      } else if (arguments != null
          && arguments[0] instanceof String sql
          && (name.startsWith("prepare")
              || name.startsWith("execute")
              || name.equals("addBatch"))) {
        inspect(sql, connection);
      }
      try {
        Object result = method.invoke(target, arguments);
        return name.equals("createStatement") ? watch(result, connection) : result;
      } catch (InvocationTargetException e) {
        throw e.getTargetException();
      }
    }
  }
}
