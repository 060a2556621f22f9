package io.tieredcache.hibernate;

import com.google.common.reflect.TypeToken;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.hibernate.engine.jdbc.connections.spi.JdbcConnectionAccess;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.jspecify.annotations.Nullable;

/**
 * Watches the JDBC connections of one session, for what Hibernate does not report: a rollback to a
 * savepoint, and the SQL of a stateless session.
 */
@SuppressWarnings("serial") // The session's field for it is transient.
final class Connections implements JdbcConnectionAccess {
  private static final Pattern ROLLBACK = Pattern.compile("(?i)\\brollback\\b");

  /** All of them, so that an application can still cast to its driver's or pool's interface. */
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
  private final Runnable onRollback;
  private final Consumer<String> onStatement;
  private @Nullable JdbcConnectionAccess original;
  private boolean watching;

  /**
   * Steps in between a session that is being constructed and its connections.
   *
   * @param onStatement is given all SQL but plain queries, before it runs
   */
  Connections(
      SharedSessionContractImplementor session, Runnable onRollback, Consumer<String> onStatement) {
    this.session = session;
    this.onRollback = onRollback;
    this.onStatement = onStatement;
    Internals.setConnectionAccess(session, this);
  }

  /** False if the session has run no SQL, or does so on a connection that it borrowed. */
  boolean isWatching() {
    return watching;
  }

  /**
   * The session makes its own access only while it has none, and not before it knows its tenant.
   */
  private JdbcConnectionAccess original() {
    if (original == null) {
      Internals.setConnectionAccess(session, null);
      original = session.getJdbcConnectionAccess();
      Internals.setConnectionAccess(session, this);
    }
    return original;
  }

  @Override
  public Connection obtainConnection() throws SQLException {
    Connection connection = original().obtainConnection();
    watching = true;
    return (Connection) watch(connection);
  }

  @Override
  public void releaseConnection(Connection connection) throws SQLException {
    original().releaseConnection((Connection) unwatched(connection));
  }

  @Override
  public boolean supportsAggressiveRelease() {
    return original().supportsAggressiveRelease();
  }

  private Object watch(Object target) {
    Class<?> type = target.getClass();
    return Proxy.newProxyInstance(type.getClassLoader(), INTERFACES.get(type), new Watch(target));
  }

  private static Object unwatched(Object object) {
    return object instanceof Proxy && Proxy.getInvocationHandler(object) instanceof Watch watch
        ? watch.target
        : object;
  }

  private void inspect(String sql) {
    // H2 and Db2 can select from the "final table" of a write.
    if (sql.startsWith("select ") && !sql.contains(";") && !sql.contains(" table")) {
      return;
    }
    if (ROLLBACK.matcher(sql).find()) {
      onRollback.run();
    }
    onStatement.accept(sql);
  }

  /** Of a connection or a plain statement. A prepared statement has shown its SQL already. */
  private final class Watch implements InvocationHandler {
    final Object target;

    Watch(Object target) {
      this.target = target;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
        throws Throwable {
      String name = method.getName();
      if (name.equals("rollback")) {
        onRollback.run();
      } else if (arguments != null && name.equals("equals")) {
        return target.equals(unwatched(arguments[0]));
      } else if (arguments != null
          && arguments[0] instanceof String sql
          && (name.startsWith("prepare")
              || name.startsWith("execute")
              || name.equals("addBatch"))) {
        inspect(sql);
      }
      try {
        Object result = method.invoke(target, arguments);
        return name.equals("createStatement") ? watch(result) : result;
      } catch (InvocationTargetException e) {
        throw e.getTargetException();
      }
    }
  }
}
