package io.tieredcache.hibernate.internal.region;

import com.google.common.base.CharMatcher;
import io.tieredcache.spi.Row;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.TimeZone;
import java.util.regex.Pattern;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.hibernate.type.AbstractStandardBasicType;
import org.hibernate.type.CompositeType;
import org.hibernate.type.EntityType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a table that hold the key of an entity, a collection or a natural id.
 *
 * @param columns none if the table does not hold the key
 * @param type how the columns nest in an id; null for a natural id, whose key is a flat array
 */
record KeyColumns(List<Column> columns, @Nullable Type type, SessionFactoryImplementor factory) {
  private static final CharMatcher QUOTES = CharMatcher.anyOf("\"`[]");

  /** Hibernate 6 and 7 put this before a column's name, in place of its table's alias. */
  private static final Pattern ALIAS = Pattern.compile("^(\\$PlaceHolder\\$|\\{@})\\.");

  /**
   * One column.
   *
   * @param type null if a converter, a user type or an expression stands between column and key
   */
  record Column(String table, String name, @Nullable AbstractStandardBasicType<?> type) {

    /** Copies what is needed, because Hibernate may reuse the mapping for the next column. */
    static Column of(SelectableMapping column) {
      String read = column.getCustomReadExpression();
      boolean isPlain =
          !column.isFormula()
              && (read == null
                  || ALIAS.matcher(read).replaceFirst("").equals(column.getSelectionExpression()));
      return new Column(
          column.getContainingTableExpression(),
          unquoted(column.getSelectionExpression()),
          isPlain
                  && column.getJdbcMapping() instanceof AbstractStandardBasicType<?> basic
                  && basic.getValueConverter() == null
              ? basic
              : null);
    }
  }

  static String unquoted(String name) {
    return QUOTES.removeFrom(name);
  }

  /**
   * Returns the key in its disassembled form, or null if the row belongs to no entry.
   *
   * @throws IllegalArgumentException if the row does not tell the key
   */
  @Nullable Object read(Row row) {

    List<@Nullable Object> values = new ArrayList<>();
    columns.forEach(column -> values.add(valueOf(column, row)));
    if (type == null) {
      return values.toArray();
    }
    return values.stream().allMatch(Objects::isNull) ? null : nest(type, values.iterator());
  }

  private @Nullable Object valueOf(Column column, Row row) {
    AbstractStandardBasicType<?> basic = column.type();
    if (basic == null || isStoredInOtherZone(basic.getJavaType())) {
      throw new IllegalArgumentException("The column's value is not the key's");
    }
    Object value = row.get(column.name(), basic.getJavaType());
    return value == null ? null : KeyEncoder.disassemble(value, basic, factory);
  }

  /** Hibernate moves a local time from the JVM's zone to that of hibernate.jdbc.time_zone. */
  private boolean isStoredInOtherZone(Class<?> javaType) {
    TimeZone stored = factory.getSessionFactoryOptions().getJdbcTimeZone();
    return (javaType == LocalDateTime.class || javaType == LocalTime.class)
        && stored != null
        && !stored.hasSameRules(TimeZone.getDefault());
  }

  private @Nullable Object nest(Type part, Iterator<@Nullable Object> values) {
    if (part instanceof EntityType reference) {
      if (!reference.isReferenceToPrimaryKey() || reference.isOneToOne()) {
        throw new IllegalArgumentException("The columns do not hold the referenced id");
      }
      String entity = reference.getAssociatedEntityName();
      return nest(
          factory.getMappingMetamodel().getEntityDescriptor(entity).getIdentifierType(), values);
    } else if (part instanceof CompositeType composite) {
      List<@Nullable Object> nested = new ArrayList<>();
      for (Type subtype : composite.getSubtypes()) {
        nested.add(nest(subtype, values));
      }
      return nested.toArray();
    }
    return values.next();
  }

  @Override
  public String toString() {
    return columns.stream().map(Column::name).toList().toString();
  }
}
