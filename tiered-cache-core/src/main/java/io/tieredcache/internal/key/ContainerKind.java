package io.tieredcache.internal.key;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Reflection;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * The classes in which the lists, sets or maps of a key come back. Their text names no class, as
 * two lists with equal elements are equal; the first class that suits the declared type is used.
 *
 * @param <C> what holds the contents while they are read
 */
@SuppressWarnings("JdkObsolete") // A key may declare a LinkedList.
record ContainerKind<C>(List<Choice<C>> choices) {
  record Choice<C>(Class<?> type, Function<C, Object> copy) {}

  static final ContainerKind<List<?>> LISTS =
      new ContainerKind<>(
          List.of(
              new Choice<>(ArrayList.class, ArrayList::new),
              new Choice<>(LinkedList.class, LinkedList::new),
              new Choice<>(ImmutableList.class, ImmutableList::copyOf)));

  static final ContainerKind<List<?>> SETS =
      new ContainerKind<>(
          List.of(
              new Choice<>(LinkedHashSet.class, LinkedHashSet::new),
              new Choice<>(TreeSet.class, TreeSet::new),
              new Choice<>(ImmutableSet.class, ImmutableSet::copyOf)));

  static final ContainerKind<Map<?, ?>> MAPS =
      new ContainerKind<>(
          List.of(
              new Choice<>(LinkedHashMap.class, LinkedHashMap::new),
              new Choice<>(TreeMap.class, TreeMap::new),
              new Choice<>(ImmutableMap.class, ImmutableMap::copyOf)));

  Choice<C> choose(Class<?> declared) {
    for (Choice<C> choice : choices) {
      if (declared.isAssignableFrom(choice.type)) {
        return choice;
      }
    }
    throw CodecException.ofKey(declared, "it cannot be rebuilt; declare it as a List, Set or Map");
  }

  /** Returns the type argument of a container's declared type, or {@code Object} if it is raw. */
  static Type argument(Type declared, int index) {
    return declared instanceof ParameterizedType generic
            && index < generic.getActualTypeArguments().length
        ? generic.getActualTypeArguments()[index]
        : Object.class;
  }

  static Type element(Type arrayType) {
    return arrayType instanceof GenericArrayType generic
        ? generic.getGenericComponentType()
        : Reflection.erase(arrayType).getComponentType();
  }
}
