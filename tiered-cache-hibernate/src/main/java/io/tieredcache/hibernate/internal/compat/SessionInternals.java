package io.tieredcache.hibernate.internal.compat;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import org.hibernate.engine.jdbc.connections.spi.JdbcConnectionAccess;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.event.spi.PostInsertEvent;
import org.hibernate.event.spi.PostUpdateEvent;
import org.hibernate.internal.SessionImpl;
import org.hibernate.resource.jdbc.internal.LogicalConnectionProvidedImpl;
import org.hibernate.resource.jdbc.spi.LogicalConnectionImplementor;
import org.jspecify.annotations.Nullable;

/** What Hibernate has no stable accessors for in a session and its events. */
public final class SessionInternals {
  private static final Field CONNECTION_ACCESS =
      Compatibility.open(
          () -> SessionImpl.class.getSuperclass().getDeclaredField("jdbcConnectionAccess"));
  private static final Class<?> SUPPLIED_CONNECTION = LogicalConnectionProvidedImpl.class;

  // The return type differs between the versions, so no compiled call would link to all.
  private static final Method INSERT_SESSION =
      Compatibility.open(() -> PostInsertEvent.class.getMethod("getSession"));
  private static final Method UPDATE_SESSION =
      Compatibility.open(() -> PostUpdateEvent.class.getMethod("getSession"));

  private SessionInternals() {}

  static void check() {
    if (CONNECTION_ACCESS.getType() != JdbcConnectionAccess.class) {
      throw Compatibility.unsupported(new NoSuchFieldException(CONNECTION_ACCESS.getName()));
    }
  }

  /** Replaces the session's source of connections. With null, it makes its own when asked. */
  public static void setConnectionAccess(
      SharedSessionContractImplementor session, @Nullable JdbcConnectionAccess access) {
    try {
      CONNECTION_ACCESS.set(session, access);
    } catch (IllegalAccessException e) {
      throw Compatibility.unsupported(e);
    }
  }

  /** Returns whether the application gave the connection to its session. */
  public static boolean isSupplied(LogicalConnectionImplementor connection) {
    return SUPPLIED_CONNECTION.isInstance(connection);
  }

  public static @Nullable SharedSessionContractImplementor sessionOf(PostInsertEvent event) {
    return (SharedSessionContractImplementor)
        Compatibility.call(() -> INSERT_SESSION.invoke(event));
  }

  public static @Nullable SharedSessionContractImplementor sessionOf(PostUpdateEvent event) {
    return (SharedSessionContractImplementor)
        Compatibility.call(() -> UPDATE_SESSION.invoke(event));
  }
}
