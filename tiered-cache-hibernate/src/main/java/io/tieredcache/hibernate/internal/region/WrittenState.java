package io.tieredcache.hibernate.internal.region;

import static java.util.Objects.requireNonNullElse;

import io.tieredcache.hibernate.internal.compat.MappingInternals;
import io.tieredcache.hibernate.internal.transaction.Log;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Calendar;
import java.util.Date;
import java.util.Objects;
import org.hibernate.annotations.SQLInsert;
import org.hibernate.annotations.SQLUpdate;
import org.hibernate.generator.Generator;
import org.hibernate.metamodel.mapping.AttributeMapping;
import org.hibernate.metamodel.mapping.BasicValuedModelPart;
import org.hibernate.metamodel.mapping.EmbeddableValuedModelPart;
import org.hibernate.metamodel.mapping.EntityMappingType;
import org.hibernate.metamodel.mapping.ManagedMappingType;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.OneToOneType;
import org.jspecify.annotations.Nullable;

/**
 * Judges whether the state that an entity was written with is what a load would now return. It is
 * not where the statement left a column out, or where the database rounds. In doubt the answer is
 * no, which costs one load.
 */
final class WrittenState {
  /** From the best to the worst. */
  enum Verdict {
    EXACT,
    /** The update left some columns alone, so their values are as old as the entity's load. */
    EXACT_IF_LOAD_WAS_CURRENT,
    UNKNOWN
  }

  /** The scale of the columns that Hibernate creates, where the mapping gives none. */
  private static final int DEFAULT_SCALE = 2;

  private final EntityPersister entity;
  private final boolean inserted;
  private Verdict verdict = Verdict.EXACT;

  private WrittenState(EntityPersister entity, boolean inserted) {
    this.entity = entity;
    this.inserted = inserted;
    Class<?> type = entity.getMappedClass();
    if (entity.hasWhereRestrictions()
        || type.isAnnotationPresent(inserted ? SQLInsert.class : SQLUpdate.class)) {
      verdict = Verdict.UNKNOWN;
    }
  }

  static boolean isExactAfterInsert(EntityPersister entity, @Nullable Object[] state) {
    return new WrittenState(entity, true).judgeAll(state, null) == Verdict.EXACT;
  }

  static Verdict afterUpdate(
      EntityPersister entity, @Nullable Object[] state, @Nullable Object @Nullable [] loaded) {
    WrittenState written = new WrittenState(entity, false);
    if (MappingInternals.updatesDynamically(entity)
        || entity.getPropertySpaces().length > 1
        || entity.hasLazyProperties()) {
      written.atBest(loaded == null ? Verdict.UNKNOWN : Verdict.EXACT_IF_LOAD_WAS_CURRENT);
    }
    return written.judgeAll(state, loaded);
  }

  /** This runs inside a flush, and calls the application's getters. It must not fail the write. */
  private Verdict judgeAll(@Nullable Object[] state, @Nullable Object @Nullable [] loaded) {
    try {
      visit(entity, state, loaded);
      return verdict;
    } catch (RuntimeException e) {
      Log.log.debug("A written {} is not cached", entity.getEntityName(), e);
      return Verdict.UNKNOWN;
    }
  }

  private void atBest(Verdict limit) {
    verdict = limit.compareTo(verdict) > 0 ? limit : verdict;
  }

  private void visit(
      ManagedMappingType type, @Nullable Object[] values, @Nullable Object @Nullable [] loaded) {
    for (int i = 0; i < type.getNumberOfAttributeMappings() && verdict != Verdict.UNKNOWN; i++) {
      AttributeMapping attribute = type.getAttributeMapping(i);
      if (attribute.isPluralAttributeMapping()
          || MappingInternals.isSynthetic(attribute)
          || isReadBack(attribute, inserted)
          || (type == entity && entity.getPropertyTypes()[i] instanceof OneToOneType)) {
        continue;
      }
      Object value = values[i];
      if (attribute instanceof EmbeddableValuedModelPart embedded) {
        visit(
            embedded.getEmbeddableTypeDescriptor(),
            partsOf(embedded, value),
            loaded == null ? null : partsOf(embedded, loaded[i]));
      } else {
        boolean basic = attribute instanceof BasicValuedModelPart;
        boolean unchanged =
            loaded != null && (basic ? Objects.deepEquals(value, loaded[i]) : value == loaded[i]);
        attribute.forEachSelectable(
            (index, column) -> atBest(judge(attribute, column, basic ? value : null, unchanged)));
        if (inserted && value == null && MappingInternals.insertsDynamically(entity)) {
          atBest(Verdict.UNKNOWN); // The column has its default.
        }
      }
    }
  }

  /** Hibernate knows the generators of an entity's own attributes only, not of an embeddable's. */
  private static boolean isReadBack(AttributeMapping attribute, boolean onInsert) {
    Generator generator =
        attribute.getDeclaringType() instanceof EntityMappingType ? attribute.getGenerator() : null;
    return generator != null
        && generator.generatedOnExecution()
        && (onInsert ? generator.generatesOnInsert() : generator.generatesOnUpdate());
  }

  /** The value may also be null, or the marker of a lazy attribute. */
  private static @Nullable Object[] partsOf(
      EmbeddableValuedModelPart embedded, @Nullable Object value) {
    return embedded.getJavaType().getJavaTypeClass().isInstance(value)
        ? embedded.getEmbeddableTypeDescriptor().getValues(value)
        : new Object[embedded.getEmbeddableTypeDescriptor().getNumberOfAttributeMappings()];
  }

  private Verdict judge(
      AttributeMapping attribute,
      SelectableMapping column,
      @Nullable Object value,
      boolean unchanged) {
    String expression = column.getCustomWriteExpression();
    if ((expression != null && !expression.equals("?")) || mayBeRounded(column, value)) {
      return Verdict.UNKNOWN;
    }
    if (inserted ? column.isInsertable() : column.isUpdateable()) {
      return Verdict.EXACT;
    }
    // A column that this attribute never writes may be written through another.
    boolean setOnce = column.isInsertable() || isReadBack(attribute, true);
    return setOnce && unchanged ? Verdict.EXACT_IF_LOAD_WAS_CURRENT : Verdict.UNKNOWN;
  }

  private boolean mayBeRounded(SelectableMapping column, @Nullable Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal.scale() != requireNonNullElse(column.getScale(), DEFAULT_SCALE);
    }
    if (value instanceof Timestamp timestamp) {
      return isFinerThan(column, timestamp.getNanos());
    }
    if ((value instanceof ZonedDateTime zoned && !zoned.getZone().equals(ZoneOffset.UTC))
        || (value instanceof OffsetDateTime offset && !offset.getOffset().equals(ZoneOffset.UTC))) {
      return true;
    }
    if (value instanceof TemporalAccessor time && time.isSupported(ChronoField.NANO_OF_SECOND)) {
      return value instanceof OffsetTime
          || isFinerThan(column, time.get(ChronoField.NANO_OF_SECOND));
    }
    return value instanceof Date || value instanceof Calendar;
  }

  private boolean isFinerThan(SelectableMapping column, int nanos) {
    Integer digits = column.getTemporalPrecision();
    if (digits == null) {
      digits =
          column.getJdbcMapping().getJdbcType().getDdlTypeCode() == java.sql.Types.TIME
              ? 0
              : entity.getFactory().getJdbcServices().getDialect().getDefaultTimestampPrecision();
    }
    return BigDecimal.valueOf(nanos, 9).stripTrailingZeros().scale() > digits;
  }
}
