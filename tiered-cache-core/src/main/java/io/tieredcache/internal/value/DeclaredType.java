package io.tieredcache.internal.value;

import io.tieredcache.internal.types.Reflection;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a field's generic type says of the collections in it. Fory takes that on trust, but an
 * unchecked cast can put anything there, as JSON libraries often do.
 */
record DeclaredType(Class<?> raw, List<DeclaredType> arguments) {

  static DeclaredType of(Type type) {
    return new DeclaredType(
        Reflection.erase(type),
        type instanceof ParameterizedType generic
            ? Stream.of(generic.getActualTypeArguments()).map(DeclaredType::of).toList()
            : List.of());
  }

  /** Returns whether the elements of a value are what the type arguments say. */
  boolean describesElementsOf(@Nullable Object value) {
    if (arguments.size() == 1 && value instanceof Collection<?> elements) {
      return arguments.get(0).describesAll(elements);
    } else if (arguments.size() == 2 && value instanceof Map<?, ?> map) {
      return arguments.get(0).describesAll(map.keySet())
          && arguments.get(1).describesAll(map.values());
    }
    return true;
  }

  private boolean describesAll(Collection<?> values) {
    for (Object value : values) {
      if (value != null && !(raw.isInstance(value) && describesElementsOf(value))) {
        return false;
      }
    }
    return true;
  }
}
