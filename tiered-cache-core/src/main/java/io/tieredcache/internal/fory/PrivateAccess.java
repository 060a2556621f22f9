package io.tieredcache.internal.fory;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.primitives.Primitives;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.fory.reflect.FieldAccessor;
import org.apache.fory.reflect.ObjectInstantiator;
import org.apache.fory.reflect.ObjectInstantiators;
import org.jspecify.annotations.Nullable;

/**
 * Does what reflection cannot: reaches the fields of closed modules and of the JDK, and creates
 * objects without running a constructor. Fory's own means are used, which vary with the JVM.
 */
@SuppressWarnings({"JdkObsolete", "NonApiType"}) // These very classes are the subject.
public final class PrivateAccess {
  /**
   * The field in which each of the JDK's common wrappers holds what it wraps. Like {@code
   * accessOrder}, these belong to the documented serial form, so no version of Java renames them.
   */
  private static final Map<Class<?>, String> WRAPPERS =
      Map.of(
          Collections.unmodifiableCollection(List.of()).getClass(), "c",
          Collections.unmodifiableList(new ArrayList<>()).getClass(), "c",
          Collections.unmodifiableList(new LinkedList<>()).getClass(), "c",
          Collections.unmodifiableSet(Set.of()).getClass(), "c",
          Collections.unmodifiableMap(Map.of()).getClass(), "m",
          Arrays.asList().getClass(), "a");

  private static final Supplier<FieldAccessor> ACCESS_ORDER =
      Suppliers.memoize(() -> jdkField(LinkedHashMap.class, "accessOrder"));

  private PrivateAccess() {}

  /** Throws {@link IllegalStateException} if this JVM does not allow what this class does. */
  public static void require() {
    try {
      WRAPPERS.forEach(PrivateAccess::jdkField);
      isInAccessOrder(new LinkedHashMap<>());
    } catch (RuntimeException | LinkageError e) {
      throw new IllegalStateException(
          "The default codec cannot reach private fields on this JVM. It needs the module"
              + " jdk.unsupported. Where sun.misc.Unsafe is denied, start Java with --add-opens"
              + " java.base/java.lang.invoke=ALL-UNNAMED, or =io.tieredcache on the module path",
          e);
    }
  }

  /** Returns a reader of an instance field. For a record, it calls the accessor method. */
  public static Function<Object, @Nullable Object> getter(Field field) {
    return FieldAccessor.createAccessor(field)::get;
  }

  /** Returns a writer of an instance field. Fory writes unchecked, so this checks the types. */
  public static BiConsumer<Object, @Nullable Object> setter(Field field) {
    FieldAccessor accessor = FieldAccessor.createAccessor(field);
    Class<?> type = field.getType();
    return (owner, value) ->
        accessor.set(
            field.getDeclaringClass().cast(owner),
            Primitives.wrap(type).cast(type.isPrimitive() ? requireNonNull(value) : value));
  }

  /** Returns a factory of records from their components, or of other objects from no arguments. */
  public static Function<@Nullable Object[], Object> factory(Class<?> type) {
    ObjectInstantiator<?> instantiator = ObjectInstantiators.createObjectInstantiator(type);
    return type.isRecord()
        ? instantiator::newInstanceWithArguments
        : unused -> instantiator.newInstance();
  }

  /** Returns a reader of what the instances of a JDK wrapper wrap, or null for any other class. */
  public static @Nullable Function<Object, Object> unwrapper(Class<?> type) {
    String field = WRAPPERS.get(type);
    return field == null ? null : jdkField(type, field)::getObject;
  }

  /** Returns whether a map reorders itself when it is read. */
  public static boolean isInAccessOrder(LinkedHashMap<?, ?> map) {
    return ACCESS_ORDER.get().getBoolean(map);
  }

  private static FieldAccessor jdkField(Class<?> type, String name) {
    try {
      return FieldAccessor.createAccessor(type.getDeclaredField(name));
    } catch (NoSuchFieldException inherited) {
      return jdkField(type.getSuperclass(), name);
    }
  }
}
