package io.tieredcache.internal.types;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Defaults;
import com.google.common.reflect.TypeToken;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.AbstractCollection;
import java.util.AbstractList;
import java.util.AbstractMap;
import java.util.AbstractQueue;
import java.util.AbstractSequentialList;
import java.util.AbstractSet;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers the questions that the codecs have about classes, fields and generic types. */
public final class Reflection {
  private static final Set<Class<?>> ROOTS = Set.of(Object.class, Record.class, Number.class);

  /** These have no state that a copy would need. */
  private static final Set<Class<?>> SKELETONS =
      Set.of(
          AbstractCollection.class,
          AbstractList.class,
          AbstractSequentialList.class,
          AbstractSet.class,
          AbstractQueue.class,
          AbstractMap.class);

  private Reflection() {}

  public static boolean isJdk(Class<?> type) {
    ClassLoader loader = type.getClassLoader();
    return loader == null || loader.equals(ClassLoader.getPlatformClassLoader());
  }

  public static boolean isAbstract(Class<?> type) {
    return !type.isArray() && !type.isPrimitive() && Modifier.isAbstract(type.getModifiers());
  }

  /** Returns whether this is the class of a lambda or a proxy, which no other JVM can find. */
  public static boolean isGenerated(Class<?> type) {
    return type.isHidden() || Proxy.isProxyClass(type);
  }

  /** Returns whether a class extends one of the JDK's other than the roots of all classes. */
  public static boolean extendsJdkClass(Class<?> type) {
    return !ROOTS.contains(jdkBaseOf(type));
  }

  /** Returns whether a class inherits state from the JDK, whose fields reflection cannot read. */
  public static boolean inheritsJdkState(Class<?> type) {
    return extendsJdkClass(type) && !SKELETONS.contains(jdkBaseOf(type));
  }

  private static Class<?> jdkBaseOf(Class<?> type) {
    List<Class<?>> own = lineage(type);
    return own.isEmpty()
        ? type
        : requireNonNullElse(own.get(own.size() - 1).getSuperclass(), Object.class);
  }

  /** Returns a class and then its superclasses, as far as they lie outside the JDK. */
  public static List<Class<?>> lineage(Class<?> type) {
    return Stream.<Class<?>>iterate(
            type, owner -> owner != null && !isJdk(owner), Class::getSuperclass)
        .toList();
  }

  public static boolean hasOwnEquals(Class<?> type) {
    try {
      return type.getMethod("equals", Object.class).getDeclaringClass() != Object.class;
    } catch (NoSuchMethodException anInterfaceOrPrimitive) {
      return false;
    }
  }

  /** Returns whether a field holds what it does before anything is assigned to it. */
  public static boolean isDefault(@Nullable Object value, Field field) {
    return value == null || value.equals(Defaults.defaultValue(field.getType()));
  }

  /** Calls an accessible method that takes no arguments. */
  public static @Nullable Object invoke(Method method, Object target) {
    try {
      return method.invoke(target);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns the instance fields outside the JDK, in an order that is equal in every JVM. */
  public static List<Field> instanceFields(Class<?> type) {
    return lineage(type).stream()
        .flatMap(owner -> Stream.of(owner.getDeclaredFields()))
        .filter(field -> !Modifier.isStatic(field.getModifiers()))
        .sorted(comparing(Field::getName))
        .toList();
  }

  public static List<Field> storedFields(Class<?> type) {
    return instanceFields(type).stream()
        .filter(field -> !Modifier.isTransient(field.getModifiers()))
        .toList();
  }

  /** Makes a member accessible, or throws an exception that tells how to open its package. */
  public static <T extends AccessibleObject & Member> T open(T member) {
    if (!member.trySetAccessible()) {
      throw CodecException.ofClosedPackage(member.getDeclaringClass());
    }
    return member;
  }

  /** Reads a field that has been made accessible. */
  public static @Nullable Object read(Field field, @Nullable Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  public static Class<?> erase(Type type) {
    if (type instanceof Class<?> plain) {
      return plain;
    } else if (type instanceof ParameterizedType generic) {
      return (Class<?>) generic.getRawType();
    }
    // Guava knows every kind of type, but is too slow for the two common ones.
    return TypeToken.of(type).getRawType();
  }

  /** Returns the types that a type is built from: its raw class, arguments, bounds or element. */
  private static List<Type> parts(Type type) {
    List<Type> parts = new ArrayList<>();
    if (type instanceof ParameterizedType generic) {
      parts.add(generic.getRawType());
      parts.addAll(List.of(generic.getActualTypeArguments()));
    } else if (type instanceof GenericArrayType array) {
      parts.add(array.getGenericComponentType());
    } else if (type instanceof WildcardType wildcard) {
      parts.addAll(List.of(wildcard.getUpperBounds()));
      parts.addAll(List.of(wildcard.getLowerBounds()));
    } else if (type instanceof TypeVariable<?> variable) {
      parts.addAll(List.of(variable.getBounds()));
    } else if (type instanceof Class<?> plain && plain.isArray()) {
      parts.add(plain.getComponentType());
    }
    return parts;
  }

  /** Returns the classes that a type and its fields declare, in the same order in every JVM. */
  public static List<Class<?>> reachableFrom(Type root) {
    Stream.Builder<Class<?>> classes = Stream.builder();
    Set<Type> seen = new HashSet<>();
    Deque<Type> pending = new ArrayDeque<>(List.of(root));
    while (!pending.isEmpty()) {
      Type next = pending.remove();
      if (!seen.add(next)) {
        continue;
      }
      pending.addAll(parts(next));
      if (next instanceof Class<?> type && !type.isArray()) {
        classes.add(type);
        if (!type.isEnum() && !JdkCatalog.isValueType(type)) {
          storedFields(type).stream().map(Field::getGenericType).forEach(pending::add);
          pending.addAll(inheritedArguments(type));
        }
      }
    }
    return classes.build().toList();
  }

  /** Returns {@code Product} for a class that extends {@code Page<Product>}. */
  private static List<Type> inheritedArguments(Class<?> type) {
    return lineage(type).stream()
        .map(Class::getGenericSuperclass)
        .flatMap(base -> parts(base).stream().skip(1))
        .toList();
  }
}
