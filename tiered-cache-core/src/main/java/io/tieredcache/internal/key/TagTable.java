package io.tieredcache.internal.key;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toUnmodifiableMap;

import io.tieredcache.internal.types.ClassPolicy;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Reflection;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The names that the keys of one cache give to classes, where the declared type leaves it open. */
final class TagTable {
  static final String MAP = "Map";
  static final String OPTIONAL = "Optional";
  static final String ENTRY = "Entry";

  private static final Map<String, Class<?>> ARRAYS =
      Stream.<Class<?>>of(
              Object[].class,
              boolean[].class,
              byte[].class,
              char[].class,
              short[].class,
              int[].class,
              long[].class,
              float[].class,
              double[].class)
          .collect(toUnmodifiableMap(TagTable::ofArray, type -> type));

  private final ClassPolicy policy;
  private final Map<String, Class<?>> written = new ConcurrentHashMap<>();

  /** The classes and methods that keys have held, by name. */
  private final Map<String, Object> named = new ConcurrentHashMap<>();

  TagTable(ClassPolicy policy) {
    this.policy = policy;
  }

  static String ofArray(Class<?> type) {
    return type.getComponentType().getSimpleName() + "Array";
  }

  /** Returns whether instances of this class are parts of a program, which a key gives by name. */
  static boolean isReflective(Class<?> type) {
    return type == Class.class || type == Method.class;
  }

  static boolean isReflective(String tag) {
    return tag.equals("Class") || tag.equals("Method");
  }

  /** Returns the name of a class or method, which from now on may be read too. */
  String nameOf(Object classOrMethod) {
    Class<?> type =
        classOrMethod instanceof Method method
            ? method.getDeclaringClass()
            : (Class<?>) classOrMethod;
    KeyClass.requireNotGenerated(type);
    String name =
        classOrMethod instanceof Method method
            ? type.getName() + '#' + method.getName() + descriptorOf(method)
            : type.getName();
    if (!named.computeIfAbsent(name, unused -> classOrMethod).equals(classOrMethod)) {
      throw fromAnotherLoader(type);
    }
    return name;
  }

  /** Returns the class or method of a name. A class is found without being initialized. */
  Object named(String name) {
    Object known = named.get(name);
    return known != null ? known : requireNonNull(policy.find(name));
  }

  private static String descriptorOf(Method method) {
    return MethodType.methodType(method.getReturnType(), method.getParameterTypes())
        .toMethodDescriptorString();
  }

  private static CodecException fromAnotherLoader(Class<?> type) {
    return CodecException.ofKey(type, "this cache has keys of that name from another class loader");
  }

  /** Returns the tag of an enum or key class, which from now on may be read too. */
  String of(Class<?> type, Object sample) {
    // The dot keeps a class in the unnamed package apart from the built-in tags.
    String tag = type.getPackageName().isEmpty() ? "." + type.getName() : type.getName();
    Class<?> known = written.get(tag);
    if (known == null) {
      written.values().stream()
          .filter(other -> areSiblings(type, other))
          .forEach(sibling -> EqualityProbe.requireUnlike(sibling, sample));
      known = written.putIfAbsent(tag, type);
    }
    if (known != null && known != type) {
      throw fromAnotherLoader(type);
    }
    return tag;
  }

  /** Returns the array, enum or key class of a tag, if it may be instantiated. */
  Class<?> resolve(String tag) {
    Class<?> type = written.getOrDefault(tag, ARRAYS.get(tag));
    if (type != null) {
      return type;
    }
    String name = tag.startsWith(".") ? tag.substring(1) : tag;
    type = policy.mayPermit(name) ? policy.find(name) : null;
    if (type == null || !policy.permits(type)) {
      throw new CodecException("The class of a key is unknown here");
    }
    return type;
  }

  private static boolean areSiblings(Class<?> type, Class<?> other) {
    return type != other
        && !Reflection.isJdk(type.getSuperclass())
        && type.getSuperclass() == other.getSuperclass();
  }
}
