package io.tieredcache.internal.value;

import io.tieredcache.internal.types.Reflection;
import java.io.Externalizable;
import java.io.Serializable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The ways in which a class outside the JDK takes part in its own serialization.
 *
 * @param writeReplace its method of that name, which may be inherited
 * @param readResolve its method of that name, which may be inherited
 * @param ownForm whether it writes or reads its fields itself
 */
record SerializationHooks(
    @Nullable Method writeReplace, @Nullable Method readResolve, boolean ownForm) {
  private static final Set<String> FORM_METHODS =
      Set.of("writeObject", "readObject", "readObjectNoData");

  static SerializationHooks of(Class<?> type) {
    List<Class<?>> owners = Reflection.lineage(type);
    List<Method> methods =
        owners.stream()
            .flatMap(owner -> Arrays.stream(owner.getDeclaredMethods()))
            .filter(method -> !Modifier.isStatic(method.getModifiers()))
            .toList();
    boolean ownForm =
        methods.stream().anyMatch(method -> FORM_METHODS.contains(method.getName()))
            || owners.stream()
                .flatMap(owner -> Stream.of(owner.getDeclaredFields()))
                .anyMatch(field -> field.getName().equals("serialPersistentFields"))
            || (!owners.isEmpty() && Externalizable.class.isAssignableFrom(type));
    return new SerializationHooks(
        find("writeReplace", methods, type),
        find("readResolve", methods, type),
        ownForm && Serializable.class.isAssignableFrom(type));
  }

  /** Returns whether an instance may be exchanged for another on its way. */
  boolean replaces() {
    return writeReplace != null || readResolve != null;
  }

  boolean exist() {
    return ownForm || replaces();
  }

  /** Calls one of the two methods on an object, or returns the object if its class lacks it. */
  static @Nullable Object apply(@Nullable Method hook, Object value) {
    return hook == null ? value : Reflection.invoke(Reflection.open(hook), value);
  }

  private static @Nullable Method find(String name, List<Method> methods, Class<?> type) {
    return methods.stream()
        .filter(method -> method.getName().equals(name) && method.getParameterCount() == 0)
        .filter(
            method ->
                method.getDeclaringClass() == type || !Modifier.isPrivate(method.getModifiers()))
        .findFirst()
        .orElse(null);
  }
}
