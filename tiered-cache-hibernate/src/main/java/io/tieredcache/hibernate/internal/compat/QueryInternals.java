package io.tieredcache.hibernate.internal.compat;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import org.hibernate.cache.internal.QueryResultsCacheImpl;
import org.hibernate.cache.spi.QueryKey;
import org.hibernate.sql.results.jdbc.internal.CachedJdbcValuesMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Opens the query cache's keys and items, which have no accessors. Java serialization would give
 * them neither equal keys in every JVM nor safe values.
 */
public final class QueryInternals {
  /** All fields are taken, so that one which a later version adds is not overlooked. */
  private static final ClassValue<List<Field>> FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          return Arrays.stream(type.getDeclaredFields())
              .filter(field -> !Modifier.isStatic(field.getModifiers()))
              .filter(field -> !field.getName().equals("hashCode"))
              .map(field -> Compatibility.open(() -> field))
              .toList();
        }
      };

  private static final Class<?> ITEM = Compatibility.call(QueryInternals::itemClass);
  private static final Constructor<?> NEW_ITEM =
      Compatibility.open(() -> ITEM.getDeclaredConstructor(long.class, List.class));
  private static final Field ITEM_ROWS = Compatibility.open(() -> ITEM.getDeclaredField("results"));
  private static final Constructor<?> NEW_METADATA =
      Compatibility.open(
          () ->
              CachedJdbcValuesMetadata.class.getConstructor(
                  FIELDS.get(CachedJdbcValuesMetadata.class).stream()
                      .map(Field::getType)
                      .toArray(Class<?>[]::new)));

  private QueryInternals() {}

  private static Class<?> itemClass() throws ClassNotFoundException {
    Class<?> outer = QueryResultsCacheImpl.class;
    return Class.forName(outer.getName() + "$CacheItem", false, outer.getClassLoader());
  }

  static void check() {
    List<Class<?>> parts =
        FIELDS.get(QueryKey.class).stream().<Class<?>>map(Field::getType).toList();
    if (!parts.containsAll(List.of(String.class, QueryKey.ParameterBindingsMemento.class))) {
      throw Compatibility.unsupported(new NoSuchFieldException("A query key's SQL or parameters"));
    }
  }

  /** Returns all that a query's key compares: its SQL, parameters, tenant, limits and filters. */
  public static @Nullable Object[] partsOf(QueryKey key) {
    @Nullable Object[] parts = fieldsOf(key);
    for (int i = 0; i < parts.length; i++) {
      if (parts[i] instanceof QueryKey.ParameterBindingsMemento bindings) {
        parts[i] = fieldsOf(bindings);
      }
    }
    return parts;
  }

  public static Object item(long timestamp, @Nullable List<?> rows) {
    return Compatibility.call(() -> NEW_ITEM.newInstance(timestamp, rows));
  }

  public static List<?> rowsOf(Object item) {
    return (List<?>) Compatibility.call(() -> ITEM_ROWS.get(item));
  }

  /** Returns the fields of the metadata that may come before a result's rows, or null for a row. */
  public static @Nullable Object @Nullable [] metadataFields(@Nullable Object first) {
    return first instanceof CachedJdbcValuesMetadata ? fieldsOf(first) : null;
  }

  public static Object metadata(@Nullable Object[] fields) {
    return Compatibility.call(() -> NEW_METADATA.newInstance(fields));
  }

  private static @Nullable Object[] fieldsOf(Object object) {
    return FIELDS.get(object.getClass()).stream()
        .<@Nullable Object>map(field -> Compatibility.call(() -> field.get(object)))
        .toArray();
  }
}
