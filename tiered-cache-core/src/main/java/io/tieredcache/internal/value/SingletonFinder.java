package io.tieredcache.internal.value;

import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Reflection;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The static fields that may hold well-known instances of one class: a Kotlin object, a singleton,
 * an enum written by hand. Programs tell those apart by identity, so a copy would be another value.
 * They are stored by name instead.
 */
final class SingletonFinder {
  private final Field[] fields;

  SingletonFinder(Class<?> type, SerializationHooks hooks) {
    fields = goesByIdentity(type) && !hooks.replaces() ? candidates(type) : new Field[0];
  }

  /** Returns the name of the constant that is this very object, or null. */
  @Nullable String nameOf(Object value) {
    for (Field field : fields) {
      if (Reflection.read(field, null) == value) {
        return field.getName();
      }
    }
    return null;
  }

  /** Returns the instance of this class that {@link #nameOf} gives this name. */
  Object named(String name, Class<?> type) {
    for (Field field : fields) {
      Object value = field.getName().equals(name) ? Reflection.read(field, null) : null;
      if (value != null && value.getClass() == type) {
        return value;
      }
    }
    throw new CodecException(type.getName() + " no longer has the constant that was stored");
  }

  /** An instance whose fields can change is data, of which the cache keeps the present state. */
  private static boolean goesByIdentity(Class<?> type) {
    List<Field> state = Reflection.storedFields(type);
    return !Reflection.isJdk(type)
        && !PlainCatalog.isLeaf(type)
        && !type.isArray()
        && (state.isEmpty() || !Reflection.hasOwnEquals(type))
        && state.stream().allMatch(field -> Modifier.isFinal(field.getModifiers()));
  }

  private static Field[] candidates(Class<?> type) {
    List<Class<?>> owners = new ArrayList<>(Reflection.lineage(type));
    if (!type.isHidden() && type.getEnclosingClass() != null) {
      owners.add(type.getEnclosingClass());
    }
    return owners.stream()
        .flatMap(owner -> Stream.of(owner.getDeclaredFields()))
        .filter(field -> Modifier.isStatic(field.getModifiers()))
        .filter(field -> Modifier.isFinal(field.getModifiers()))
        .filter(field -> field.getType().isAssignableFrom(type))
        // A closed field of a type such as Object is no reason to refuse the class.
        .filter(field -> field.trySetAccessible() || !Reflection.isJdk(field.getType()))
        .map(Reflection::open)
        .toArray(Field[]::new);
  }
}
