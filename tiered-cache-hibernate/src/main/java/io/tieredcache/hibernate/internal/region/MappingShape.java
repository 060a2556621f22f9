package io.tieredcache.hibernate.internal.region;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.hibernate.Version;
import org.hibernate.boot.spi.SessionFactoryOptions;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.metamodel.mapping.AttributeMapping;
import org.hibernate.metamodel.mapping.BasicValuedModelPart;
import org.hibernate.metamodel.mapping.EmbeddableValuedModelPart;
import org.hibernate.metamodel.mapping.JdbcMapping;
import org.hibernate.metamodel.mapping.ModelPart;
import org.hibernate.metamodel.mapping.PluralAttributeMapping;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.property.access.spi.PropertyAccess;
import org.hibernate.type.BasicType;
import org.hibernate.type.CustomType;
import org.jspecify.annotations.Nullable;

/**
 * One walk over a mapping, for the classes that its entries can hold and for a text that changes
 * whenever their meaning might. Cached state is positional, so an entry of another mapping could
 * decode cleanly and be wrong. In doubt the text changes, which costs only misses.
 */
final class MappingShape {
  final Set<Class<?>> classes = new HashSet<>();
  final List<BasicType<?>> types = new ArrayList<>();

  private final StringBuilder text = new StringBuilder();

  MappingShape(SessionFactoryImplementor factory) {
    SessionFactoryOptions options = factory.getSessionFactoryOptions();
    note(
        Version.getVersionString(),
        options.isStructuredCacheEntriesEnabled(),
        options.isDirectReferenceCacheEntriesEnabled(),
        options.getQueryCacheLayout(),
        options.getDefaultCatalog(),
        options.getDefaultSchema());
    SortedMap<String, EntityPersister> entities = new TreeMap<>();
    factory
        .getMappingMetamodel()
        .forEachEntityDescriptor(entity -> entities.put(entity.getEntityName(), entity));
    entities.values().forEach(this::visitEntity);
  }

  private void visitEntity(EntityPersister entity) {
    note(
        entity.getEntityName(),
        entity.getDiscriminatorSQLValue(),
        Arrays.toString(entity.getPropertyNames()),
        Arrays.toString(entity.getPropertyLaziness()));
    noteAnnotations(entity.getMappedClass());
    if (entity.canUseReferenceCacheEntries()) {
      allow(entity.getMappedClass());
    }
    visit(entity.getIdentifierMapping());
    entity.forEachAttributeMapping(this::visit);
  }

  private void visit(@Nullable ModelPart part) {
    if (part == null) {
      return;
    }
    note(part.getPartName(), part.getJavaType().getTypeName());
    PropertyAccess property =
        part instanceof AttributeMapping attribute ? attribute.getPropertyAccess() : null;
    if (property != null && property.getGetter().getMember() instanceof AnnotatedElement member) {
      noteAnnotations(member);
      if (part instanceof BasicValuedModelPart) {
        allow(property.getGetter().getReturnType());
      }
    }
    if (part instanceof PluralAttributeMapping plural) {
      visit(plural.getKeyDescriptor().getKeyPart());
      visit(plural.getIdentifierDescriptor());
      visit(plural.getIndexDescriptor());
      visit(plural.getElementDescriptor());
    } else if (part instanceof EmbeddableValuedModelPart embedded) {
      allow(embedded.getJavaType().getJavaType());
      embedded.getEmbeddableTypeDescriptor().forEachAttributeMapping(this::visit);
    } else {
      part.forEachSelectable((index, column) -> visitColumn(column));
    }
  }

  private void visitColumn(SelectableMapping column) {
    JdbcMapping type = column.getJdbcMapping();
    note(
        column.getContainingTableExpression(),
        column.getSelectionExpression(),
        column.getCustomReadExpression(),
        type.getJdbcJavaType().getTypeName(),
        type.getJdbcType().getDefaultSqlTypeCode());
    allow(type.getJavaTypeDescriptor().getJavaType());
    allow(type.getJdbcJavaType().getJavaType());
    if (type instanceof BasicType<?> basic) {
      types.add(basic);
    }
    if (type instanceof CustomType<?> custom) {
      classes.addAll(List.of(custom.getUserType().getClass().getDeclaredClasses()));
    }
  }

  private void allow(@Nullable Type type) {
    if (type instanceof Class<?> raw) {
      if (raw.isArray()) {
        allow(raw.getComponentType());
      } else if (!raw.isPrimitive()) {
        classes.add(raw);
      }
    } else if (type instanceof ParameterizedType generic) {
      allow(generic.getRawType());
      Arrays.stream(generic.getActualTypeArguments()).forEach(this::allow);
    } else if (type instanceof GenericArrayType array) {
      allow(array.getGenericComponentType());
    }
  }

  /** Covers what the model does not show, such as converters, orderings and restrictions. */
  private void noteAnnotations(AnnotatedElement element) {
    for (Annotation annotation : element.getAnnotations()) {
      String name = annotation.annotationType().getName();
      if (name.startsWith("jakarta.persistence.")
          || name.startsWith("org.hibernate.annotations.")) {
        // The order in which an annotation prints its members differs between JVMs.
        note(name, annotation.toString().chars().sorted().reduce(0, (sum, c) -> 31 * sum + c));
      }
    }
  }

  private void note(@Nullable Object... facts) {
    text.append(Arrays.toString(facts));
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
