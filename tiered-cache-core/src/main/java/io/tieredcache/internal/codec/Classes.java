package io.tieredcache.internal.codec;

import static java.util.Comparator.comparing;

import java.lang.reflect.Field;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the codecs ask of reflection. */
final class Classes {
  private Classes() {}

  static boolean isJdk(Class<?> type) {
    ClassLoader loader = type.getClassLoader();
    return loader == null || loader.equals(ClassLoader.getPlatformClassLoader());
  }

  static boolean isAbstract(Class<?> type) {
    return !type.isArray() && !type.isPrimitive() && Modifier.isAbstract(type.getModifiers());
  }

  /** Returns whether this is the class of a lambda or a proxy, which no other JVM can find. */
  static boolean isGenerated(Class<?> type) {
    return type.isHidden() || Proxy.isProxyClass(type);
  }

  /** Returns whether a class inherits state from the JDK, whose fields reflection cannot read. */
  static boolean extendsJdkClass(Class<?> type) {
    Class<?> base = type;
    while (!isJdk(base)) {
      base = base.getSuperclass();
    }
    return base != Object.class && base != Record.class && base != Number.class;
  }

  /** Returns the instance fields outside the JDK, in an order that is equal in every JVM. */
  static List<Field> instanceFields(Class<?> type) {
    List<Field> fields = new ArrayList<>();
    for (Class<?> owner = type; owner != null && !isJdk(owner); owner = owner.getSuperclass()) {
      for (Field field : owner.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) {
          fields.add(field);
        }
      }
    }
    fields.sort(comparing(Field::getName));
    return fields;
  }

  static List<Field> storedFields(Class<?> type) {
    return instanceFields(type).stream()
        .filter(field -> !Modifier.isTransient(field.getModifiers()))
        .toList();
  }

  /** Reads a field that has been made accessible. */
  static @Nullable Object read(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  static Class<?> erase(Type type) {
    if (type instanceof Class<?> plain) {
      return plain;
    } else if (type instanceof ParameterizedType generic) {
      return (Class<?>) generic.getRawType();
    } else if (type instanceof GenericArrayType array) {
      return erase(array.getGenericComponentType()).arrayType();
    } else if (type instanceof WildcardType wildcard) {
      return erase(wildcard.getUpperBounds()[0]);
    }
    return erase(((TypeVariable<?>) type).getBounds()[0]);
  }

  /** Returns the types that a type is built from: its raw class, arguments, bounds or element. */
  static List<Type> parts(Type type) {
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
}
