package io.tieredcache.internal.codec;

import java.lang.reflect.Field;
import java.lang.reflect.Type;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which classes the stored data of one declared type may instantiate, and where they are found.
 *
 * <p>Declaring a class of the application admits its subtypes, and the classes that their fields
 * declare. Declaring one of the JDK's admits no subtypes: every known gadget is an {@code Object},
 * a {@code Map} or a {@code Comparator}.
 */
final class ClassPolicy {
  private final AllowedClasses allowed;
  private final List<Class<?>> declared;
  private final List<ClassLoader> loaders;
  private final Map<String, Class<?>> admitted = new ConcurrentHashMap<>();

  ClassPolicy(Type declaredType, AllowedClasses allowed) {
    this.allowed = allowed;
    this.declared = reachableFrom(declaredType);
    declared.forEach(type -> admitted.put(type.getName(), type));
    allowed.classes().forEach(this::admit);
    this.loaders =
        Stream.concat(
                Stream.of(allowed.loader()),
                Stream.concat(declared.stream(), allowed.classes().stream())
                    .filter(type -> !Classes.isJdk(type))
                    .map(Class::getClassLoader))
            .distinct()
            .toList();
  }

  /** Admits what another type is made of, as though it had been the declared one. */
  void declare(Type type) {
    admit(type);
  }

  /** Returns the classes that the declared type is made of, in the same order in every JVM. */
  List<Class<?>> declared() {
    return declared;
  }

  /** Returns the class of this name, permitted or not, without initializing it. */
  @Nullable Class<?> find(String name) {
    Class<?> known = admitted.get(name);
    if (known != null) {
      return known;
    }
    for (ClassLoader loader : loaders) {
      try {
        return Class.forName(name, false, loader);
      } catch (ClassNotFoundException | LinkageError e) {
        // The next loader may have it.
      }
    }
    return null;
  }

  /** Returns whether a class of this name could be permitted, so that it is worth loading. */
  boolean mayPermit(String name) {
    return name.startsWith("java.")
        || admitted.containsKey(name)
        || allowed.coversPackageOf(name)
        || admitted.values().stream().anyMatch(ClassPolicy::admitsSubtypes);
  }

  boolean permits(Class<?> type) {
    if (type.isArray()) {
      return Classes.isAbstract(type.getComponentType()) || permits(type.getComponentType());
    }
    if (admitted.get(type.getName()) == type || JdkTypes.isValueType(type)) {
      return true;
    }
    if (allowed.coversPackageOf(type.getName()) || isSubtype(type) || isStandIn(type)) {
      admit(type);
      return true;
    }
    return false;
  }

  private boolean isSubtype(Class<?> type) {
    return admitted.values().stream()
        .anyMatch(base -> admitsSubtypes(base) && base.isAssignableFrom(type));
  }

  /** A class that replaces itself when written usually does so with one nested in it. */
  private boolean isStandIn(Class<?> type) {
    Class<?> outer = type.getEnclosingClass();
    return outer != null
        && Arrays.stream(outer.getDeclaredMethods())
            .anyMatch(method -> method.getName().equals("writeReplace"))
        && permits(outer);
  }

  private void admit(Type root) {
    reachableFrom(root).forEach(type -> admitted.putIfAbsent(type.getName(), type));
  }

  private static boolean admitsSubtypes(Class<?> type) {
    return !Classes.isJdk(type) && !type.isRecord();
  }

  private static List<Class<?>> reachableFrom(Type root) {
    Stream.Builder<Class<?>> classes = Stream.builder();
    Set<Type> seen = new HashSet<>();
    Deque<Type> pending = new ArrayDeque<>(List.of(root));
    while (!pending.isEmpty()) {
      Type next = pending.remove();
      if (!seen.add(next)) {
        continue;
      }
      pending.addAll(Classes.parts(next));
      if (next instanceof Class<?> type && !type.isArray()) {
        classes.add(type);
        if (!type.isEnum() && !JdkTypes.isValueType(type)) {
          Classes.storedFields(type).stream().map(Field::getGenericType).forEach(pending::add);
          pending.addAll(inheritedArguments(type));
        }
      }
    }
    return classes.build().toList();
  }

  /** Returns {@code Product} for a class that extends {@code Page<Product>}. */
  private static List<Type> inheritedArguments(Class<?> type) {
    return Stream.<Class<?>>iterate(
            type, owner -> owner != null && !Classes.isJdk(owner), Class::getSuperclass)
        .map(Class::getGenericSuperclass)
        .flatMap(base -> Classes.parts(base).stream().skip(1))
        .toList();
  }
}
