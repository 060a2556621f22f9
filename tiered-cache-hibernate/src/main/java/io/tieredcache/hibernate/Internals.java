package io.tieredcache.hibernate;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import org.hibernate.Version;
import org.hibernate.cache.CacheException;
import org.hibernate.cache.internal.QueryResultsCacheImpl;
import org.hibernate.cache.spi.QueryKey;
import org.hibernate.engine.jdbc.connections.spi.JdbcConnectionAccess;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.event.spi.PostInsertEvent;
import org.hibernate.event.spi.PostUpdateEvent;
import org.hibernate.internal.SessionImpl;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/**
 * Opens what Hibernate gives no accessors for: a session's source of connections, and the query
 * cache's keys and items. Java serialization would give those neither equal keys in every JVM nor
 * safe values.
 */
final class Internals {
  private static final ClassValue<List<Field>> FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          List<Field> fields =
              Arrays.stream(type.getDeclaredFields())
                  .filter(field -> !Modifier.isStatic(field.getModifiers()))
                  .filter(field -> !field.getName().equals("hashCode"))
                  .toList();
          fields.forEach(field -> field.setAccessible(true));
          return fields;
        }
      };

  private static final Constructor<?> ITEM = itemConstructor();
  private static final Field CONNECTION_ACCESS = connectionAccessField();

  private static final Method INSERT_SESSION = sessionGetter(PostInsertEvent.class);
  private static final Method UPDATE_SESSION = sessionGetter(PostUpdateEvent.class);

  private Internals() {}

  /** Its return type differs between the versions, so no compiled call would link to all. */
  private static Method sessionGetter(Class<?> event) {
    try {
      return event.getMethod("getSession");
    } catch (NoSuchMethodException e) {
      throw unsupported(e);
    }
  }

  static @Nullable SharedSessionContractImplementor sessionOf(PostInsertEvent event) {
    return sessionOf(INSERT_SESSION, event);
  }

  static @Nullable SharedSessionContractImplementor sessionOf(PostUpdateEvent event) {
    return sessionOf(UPDATE_SESSION, event);
  }

  private static @Nullable SharedSessionContractImplementor sessionOf(Method getter, Object event) {
    try {
      return (SharedSessionContractImplementor) getter.invoke(event);
    } catch (ReflectiveOperationException e) {
      throw unsupported(e);
    }
  }

  static boolean insertsDynamically(EntityPersister entity) {
    return entity.getEntityMetamodel().isDynamicInsert();
  }

  static boolean updatesDynamically(EntityPersister entity) {
    return entity.getEntityMetamodel().isDynamicUpdate();
  }

  private static Field connectionAccessField() {
    try {
      Field field = SessionImpl.class.getSuperclass().getDeclaredField("jdbcConnectionAccess");
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw unsupported(e);
    }
  }

  static void setConnectionAccess(
      SharedSessionContractImplementor session, @Nullable JdbcConnectionAccess access) {
    try {
      CONNECTION_ACCESS.set(session, access);
    } catch (IllegalAccessException e) {
      throw unsupported(e);
    }
  }

  private static Constructor<?> itemConstructor() {
    Class<?> outer = QueryResultsCacheImpl.class;
    try {
      Constructor<?> constructor =
          Class.forName(outer.getName() + "$CacheItem", false, outer.getClassLoader())
              .getDeclaredConstructor(long.class, List.class);
      constructor.setAccessible(true);
      return constructor;
    } catch (ReflectiveOperationException e) {
      throw unsupported(e);
    }
  }

  /** Returns all that a query's key compares: its SQL, parameters, tenant, limits and filters. */
  static @Nullable Object[] partsOf(QueryKey key) {
    @Nullable Object[] parts = fieldsOf(key);
    for (int i = 0; i < parts.length; i++) {
      if (parts[i] instanceof QueryKey.ParameterBindingsMemento bindings) {
        parts[i] = fieldsOf(bindings);
      }
    }
    return parts;
  }

  /** Returns the values of an object's fields in their order, without a cached hash code. */
  static @Nullable Object[] fieldsOf(Object object) {
    List<Field> fields = FIELDS.get(object.getClass());
    @Nullable Object[] values = new Object[fields.size()];
    try {
      for (int i = 0; i < values.length; i++) {
        values[i] = fields.get(i).get(object);
      }
    } catch (IllegalAccessException e) {
      throw unsupported(e);
    }
    return values;
  }

  static List<?> rowsOf(Object item) {
    for (Object field : fieldsOf(item)) {
      if (field instanceof List<?> rows) {
        return rows;
      }
    }
    throw unsupported(new NoSuchFieldException("results"));
  }

  static Object item(long timestamp, @Nullable List<?> rows) {
    return create(ITEM, timestamp, rows);
  }

  static Object create(Constructor<?> constructor, @Nullable Object... arguments) {
    try {
      return constructor.newInstance(arguments);
    } catch (ReflectiveOperationException e) {
      throw unsupported(e);
    }
  }

  private static CacheException unsupported(Exception cause) {
    return new CacheException(
        "The tiered cache does not support Hibernate " + Version.getVersionString(), cause);
  }
}
