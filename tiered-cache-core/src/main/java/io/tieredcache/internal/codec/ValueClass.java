package io.tieredcache.internal.codec;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.primitives.Primitives;
import com.google.common.reflect.TypeToken;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.fory.reflect.FieldAccessor;
import org.apache.fory.reflect.ObjectInstantiator;
import org.apache.fory.reflect.ObjectInstantiators;
import org.jspecify.annotations.Nullable;

/** What the instances of one class are made of, and how they can be serialized. */
final class ValueClass {
  private static final ClassValue<ValueClass> CLASSES =
      new ClassValue<>() {
        @Override
        protected ValueClass computeValue(Class<?> type) {
          return new ValueClass(type);
        }
      };

  /** One instance field, which can be reached even in a module that is not open. */
  static final class Part {
    final Field field;
    final DeclaredType declared;

    /** Whether the field's declared type alone shows that it holds a plain leaf. */
    final boolean leaf;

    /** For a record, this calls the accessor method. */
    final FieldAccessor accessor;

    private final boolean reflective;

    private Part(Field field, Class<?> owner) {
      Class<?> type = field.getType();
      this.field = field;
      this.declared =
          DeclaredType.of(TypeToken.of(owner).resolveType(field.getGenericType()).getType());
      this.leaf =
          type.isEnum() || (Modifier.isFinal(type.getModifiers()) && PlainTypes.isLeaf(type));
      this.accessor = FieldAccessor.createAccessor(field);
      this.reflective = field.getDeclaringClass().isRecord() && field.trySetAccessible();
    }

    @Nullable Object get(Object owner) {
      return reflective ? Classes.read(field, owner) : accessor.get(owner);
    }

    /** The accessor writes to memory unchecked, so the types are checked here. */
    void set(Object owner, @Nullable Object value) {
      Object checked = Primitives.wrap(field.getType()).cast(value);
      accessor.set(
          field.getDeclaringClass().cast(owner),
          field.getType().isPrimitive() ? requireNonNull(checked) : checked);
    }
  }

  final Class<?> type;

  /** Whether this is one of {@link PlainTypes}' leaves. */
  final boolean leaf;

  final int shape;
  final boolean isRecord;
  final boolean hasOwnEquals;
  final Hooks hooks;
  final Constants constants;
  final @Nullable LazyAssociation lazy;

  /** The fields outside the JDK: a record's in the order of its components, others by name. */
  final Part[] stored;

  final Part[] transients;

  private final @Nullable Function<Object, Object> contents;
  private final @Nullable Predicate<Object> plain;
  private final Supplier<ObjectInstantiator<?>> instantiator;

  private ValueClass(Class<?> type) {
    this.type = type;
    leaf = PlainTypes.isLeaf(type);
    shape = Shapes.of(type);
    isRecord = type.isRecord();
    hasOwnEquals = Classes.hasOwnEquals(type);
    hooks = Hooks.of(type);
    constants = new Constants(type, hooks);
    lazy = LazyAssociation.of(type);

    boolean opaque = leaf || Classes.isGenerated(type) || JdkTypes.isFrozenContainer(type);
    List<Field> all = opaque ? List.of() : fieldsOf(type);
    stored = parts(all, false);
    transients = parts(all, true);
    // Where the fields tell all, a container's own methods are not run: they may load data.
    boolean fieldsTellAll = !type.isArray() && !opaque && hasOnlyOwnState(type) && !hooks.exist();
    contents = fieldsTellAll ? null : Contents.of(type);
    plain = leaf || isPlainObject(type) ? value -> true : PlainTypes.keptContainers(type);
    instantiator = Suppliers.memoize(() -> ObjectInstantiators.createObjectInstantiator(type));
  }

  static ValueClass of(Class<?> type) {
    return CLASSES.get(type);
  }

  /** Returns whether Fory keeps this instance, provided that it keeps what the instance holds. */
  boolean isPlain(Object value) {
    return plain != null && plain.test(value);
  }

  /** Returns what a container holds as a {@code Collection} or {@code Map}; for others, null. */
  @Nullable Object contentsOf(Object value) {
    return contents == null ? null : contents.apply(value);
  }

  /**
   * Returns whether instances are stored field by field, because Java's serialization would refuse
   * them or drop the fields of a superclass.
   */
  boolean needsStandIn() {
    return hasOnlyOwnState(type)
        && !Classes.isAbstract(type)
        && !Classes.isGenerated(type)
        && (!Serializable.class.isAssignableFrom(type)
            || (!hooks.exist() && hasUnserializableSuperclass()));
  }

  boolean hasUnserializableSuperclass() {
    return Classes.lineage(type).stream()
        .anyMatch(
            owner ->
                !Serializable.class.isAssignableFrom(owner)
                    && !Classes.storedFields(owner).isEmpty());
  }

  /** Returns a new instance whose {@link #stored} fields have these values. */
  Object build(@Nullable Object[] values) {
    if (isRecord) {
      return instantiator.get().newInstanceWithArguments(values);
    }
    Object instance = instantiator.get().newInstance();
    for (int i = 0; i < stored.length; i++) {
      stored[i].set(instance, values[i]);
    }
    return instance;
  }

  /** Fory sets up a serializer for each class that a field declares, even if the field is null. */
  private static boolean isPlainObject(Class<?> type) {
    return isBean(type)
        && Classes.reachableFrom(type).stream()
            .allMatch(
                part ->
                    Classes.isAbstract(part)
                        || PlainTypes.isLeaf(part)
                        || PlainTypes.keptContainers(part) != null
                        || isBean(part));
  }

  private static boolean isBean(Class<?> type) {
    return !type.isArray()
        && hasOnlyOwnState(type)
        && !Classes.isGenerated(type)
        && !Collection.class.isAssignableFrom(type)
        && !Map.class.isAssignableFrom(type)
        && !Hooks.of(type).exist();
  }

  private static boolean hasOnlyOwnState(Class<?> type) {
    return !Classes.isJdk(type) && !type.isArray() && !Classes.inheritsJdkState(type);
  }

  private static List<Field> fieldsOf(Class<?> type) {
    List<Field> fields = Classes.instanceFields(type);
    return !type.isRecord() || fields.isEmpty()
        ? fields
        : Arrays.stream(type.getRecordComponents())
            .flatMap(part -> fields.stream().filter(f -> f.getName().equals(part.getName())))
            .toList();
  }

  private Part[] parts(List<Field> fields, boolean areTransient) {
    return fields.stream()
        .filter(field -> Modifier.isTransient(field.getModifiers()) == areTransient)
        .map(field -> new Part(field, type))
        .toArray(Part[]::new);
  }
}
