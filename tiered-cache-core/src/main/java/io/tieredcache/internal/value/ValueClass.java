package io.tieredcache.internal.value;

import com.google.common.base.Suppliers;
import com.google.common.reflect.TypeToken;
import io.tieredcache.internal.fory.PrivateAccess;
import io.tieredcache.internal.types.JdkCatalog;
import io.tieredcache.internal.types.Reflection;
import io.tieredcache.internal.types.ShapeHash;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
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

    /** For a record, this calls the accessor method, which may return something else. */
    final Function<Object, @Nullable Object> getter;

    final BiConsumer<Object, @Nullable Object> setter;
    private final boolean reflective;

    private Part(Field field, Class<?> owner) {
      Class<?> type = field.getType();
      this.field = field;
      this.declared =
          DeclaredType.of(TypeToken.of(owner).resolveType(field.getGenericType()).getType());
      this.leaf =
          type.isEnum() || (Modifier.isFinal(type.getModifiers()) && PlainCatalog.isLeaf(type));
      this.getter = PrivateAccess.getter(field);
      this.setter = PrivateAccess.setter(field);
      this.reflective = field.getDeclaringClass().isRecord() && field.trySetAccessible();
    }

    @Nullable Object get(Object owner) {
      return reflective ? Reflection.read(field, owner) : getter.apply(owner);
    }
  }

  final Class<?> type;

  /** Whether this is one of {@link PlainCatalog}' leaves. */
  final boolean leaf;

  final int shape;
  final boolean isRecord;
  final boolean hasOwnEquals;
  final SerializationHooks hooks;
  final SingletonFinder singletons;
  final @Nullable LazyAssociation lazy;

  /** The fields outside the JDK: a record's in the order of its components, others by name. */
  final Part[] stored;

  final Part[] transients;

  private final @Nullable Function<Object, Object> contents;
  private final @Nullable Predicate<Object> plain;
  private final Supplier<Function<@Nullable Object[], Object>> factory;

  private ValueClass(Class<?> type) {
    this.type = type;
    leaf = PlainCatalog.isLeaf(type);
    shape = ShapeHash.of(type);
    isRecord = type.isRecord();
    hasOwnEquals = Reflection.hasOwnEquals(type);
    hooks = SerializationHooks.of(type);
    singletons = new SingletonFinder(type, hooks);
    lazy = LazyAssociation.of(type);

    boolean opaque = leaf || Reflection.isGenerated(type) || JdkCatalog.isFrozenContainer(type);
    List<Field> all = opaque ? List.of() : fieldsOf(type);
    stored = parts(all, false);
    transients = parts(all, true);
    // Where the fields tell all, a container's own methods are not run: they may load data.
    boolean fieldsTellAll = !type.isArray() && !opaque && hasOnlyOwnState(type) && !hooks.exist();
    contents = fieldsTellAll ? null : ContentReader.of(type);
    plain = leaf || isPlainObject(type) ? value -> true : PlainCatalog.keptContainers(type);
    factory = Suppliers.memoize(() -> PrivateAccess.factory(type));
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
        && !Reflection.isAbstract(type)
        && !Reflection.isGenerated(type)
        && (!Serializable.class.isAssignableFrom(type)
            || (!hooks.exist() && hasUnserializableSuperclass()));
  }

  boolean hasUnserializableSuperclass() {
    return Reflection.lineage(type).stream()
        .anyMatch(
            owner ->
                !Serializable.class.isAssignableFrom(owner)
                    && !Reflection.storedFields(owner).isEmpty());
  }

  /** Returns a new instance whose {@link #stored} fields have these values. */
  Object build(@Nullable Object[] values) {
    Object instance = factory.get().apply(values);
    for (int i = 0; !isRecord && i < stored.length; i++) {
      stored[i].setter.accept(instance, values[i]);
    }
    return instance;
  }

  /** Fory sets up a serializer for each class that a field declares, even if the field is null. */
  private static boolean isPlainObject(Class<?> type) {
    return isBean(type)
        && Reflection.reachableFrom(type).stream()
            .allMatch(
                part ->
                    Reflection.isAbstract(part)
                        || PlainCatalog.isLeaf(part)
                        || PlainCatalog.keptContainers(part) != null
                        || isBean(part));
  }

  private static boolean isBean(Class<?> type) {
    return !type.isArray()
        && hasOnlyOwnState(type)
        && !Reflection.isGenerated(type)
        && !Collection.class.isAssignableFrom(type)
        && !Map.class.isAssignableFrom(type)
        && !SerializationHooks.of(type).exist();
  }

  private static boolean hasOnlyOwnState(Class<?> type) {
    return !Reflection.isJdk(type) && !type.isArray() && !Reflection.inheritsJdkState(type);
  }

  private static List<Field> fieldsOf(Class<?> type) {
    List<Field> fields = Reflection.instanceFields(type);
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
