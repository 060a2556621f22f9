package io.tieredcache.internal.types;

import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which classes the stored data of one declared type may instantiate, and where they are found.
 *
 * <p>Declaring a class of the application admits its subtypes, and the classes that their fields
 * declare. Declaring one of the JDK's admits no subtypes: every class known from deserialization
 * attacks is an {@code Object}, a {@code Map} or a {@code Comparator}. A class that this node has
 * stored is permitted too, but admits no subtypes.
 */
public final class ClassPolicy {
  private final AllowedClasses allowed;
  private final List<Class<?>> declared;
  private final List<ClassLoader> loaders;
  private final Map<String, Class<?>> admitted = new ConcurrentHashMap<>();
  private final Map<String, Class<?>> stored = new ConcurrentHashMap<>();

  public ClassPolicy(Type declaredType, AllowedClasses allowed) {
    this.allowed = allowed;
    this.declared = Reflection.reachableFrom(declaredType);
    declared.forEach(type -> admitted.put(type.getName(), type));
    allowed.classes.forEach(this::declare);
    this.loaders =
        Stream.concat(
                Stream.of(allowed.loader),
                Stream.concat(declared.stream(), allowed.classes.stream())
                    .filter(type -> !Reflection.isJdk(type))
                    .map(Class::getClassLoader))
            .distinct()
            .toList();
  }

  /** Admits what another type is made of, as though it had been the declared one. */
  public void declare(Type root) {
    Reflection.reachableFrom(root).forEach(type -> admitted.putIfAbsent(type.getName(), type));
  }

  /** Permits a class that this node stores. */
  public void learn(Class<?> type) {
    if (stored.get(type.getName()) == type) {
      return;
    }
    Class<?> namesake = find(type.getName());
    if (namesake != null && namesake != type) {
      throw new CodecException(
          "the cache's class loader has another class of the name "
              + type.getTypeName()
              + ". Give the manager the value's class loader, or name the class in allowClasses");
    }
    stored.put(type.getName(), type);
  }

  /** Also permits the classes that its fields declare, which Fory sets up along with it. */
  public void learnWithFields(Class<?> type) {
    learn(type);
    Reflection.reachableFrom(type).forEach(this::learn);
  }

  /** Returns the classes that the declared type is made of, in the same order in every JVM. */
  public List<Class<?>> declared() {
    return declared;
  }

  /** Returns the class of this name, permitted or not, without initializing it. */
  public @Nullable Class<?> find(String name) {
    Class<?> known = stored.getOrDefault(name, admitted.get(name));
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
  public boolean mayPermit(String name) {
    return name.startsWith("java.")
        || admitted.containsKey(name)
        || allowed.coversPackageOf(name)
        || admitted.values().stream().anyMatch(ClassPolicy::admitsSubtypes);
  }

  public boolean permits(Class<?> type) {
    return isAdmissible(type) || stored.get(type.getName()) == type;
  }

  private boolean isAdmissible(Class<?> type) {
    if (type.isArray()) {
      return Reflection.isAbstract(type.getComponentType()) || permits(type.getComponentType());
    }
    if (admitted.get(type.getName()) == type || JdkCatalog.isValueType(type)) {
      return true;
    }
    if (allowed.coversPackageOf(type.getName()) || isSubtype(type) || isStandIn(type)) {
      declare(type);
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
        && isAdmissible(outer);
  }

  private static boolean admitsSubtypes(Class<?> type) {
    return !Reflection.isJdk(type) && !type.isRecord();
  }
}
