package io.tieredcache.spring.internal.cache;

import com.google.common.collect.MapMaker;
import com.google.common.collect.Sets;
import com.google.common.reflect.TypeToken;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Tells whether a method could have returned a value. Another release may have stored a {@code
 * List<Summary>} where this one returns a {@code List<Details>}, and the JVM would not notice until
 * the caller used an element. So this follows type arguments into collections and fields.
 */
final class ResultType {
  /** A value with more parts than this is checked once, as L1 may hand it out again and again. */
  private static final int FEW_PARTS = 16;

  private final TypeToken<?> type;
  private final Class<?> raw;
  private final boolean primitive;
  private final boolean generic;

  /** Shared by a type and all its parts, so that a recursive type has a finite description. */
  private final Map<Type, ResultType> known;

  private final Map<Class<?>, List<Part>> partsByClass = new ConcurrentHashMap<>();
  private final Set<Object> checked =
      Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());
  private volatile boolean hasMetLarge;

  /** Some of what an object holds, and the type that the declaration gives it. */
  private record Part(Function<Object, Collection<?>> values, ResultType type) {}

  private ResultType(Type declared, Map<Type, ResultType> known) {
    this.type = TypeToken.of(declared);
    this.raw = type.wrap().getRawType();
    this.primitive = type.isPrimitive() && declared != void.class;
    this.generic = declared instanceof ParameterizedType;
    this.known = known;
  }

  static ResultType of(Type declared) {
    return new ResultType(upperBound(declared), new ConcurrentHashMap<>());
  }

  private static Type upperBound(Type type) {
    if (type instanceof TypeVariable<?> variable) {
      return upperBound(variable.getBounds()[0]);
    }
    return type instanceof WildcardType any ? upperBound(any.getUpperBounds()[0]) : type;
  }

  Type declared() {
    return type.getType();
  }

  boolean accepts(@Nullable Object value) {
    if (value == null) {
      return !primitive;
    }
    if (!raw.isInstance(value)) {
      return false;
    }
    if (!generic || (hasMetLarge && checked.contains(value))) {
      return true;
    }
    Walk walk = new Walk();
    boolean accepted = walk.acceptsPartsOf(this, value);
    if (accepted && walk.visits > FEW_PARTS) {
      hasMetLarge = true;
      checked.add(value);
    }
    return accepted;
  }

  private List<Part> partsOf(Object value) {
    List<Part> parts = partsByClass.get(value.getClass());
    return parts != null ? parts : partsByClass.computeIfAbsent(value.getClass(), this::findParts);
  }

  private List<Part> findParts(Class<?> actual) {
    TypeToken<?> exact = narrowedTo(actual);
    List<Part> parts = new ArrayList<>();
    if (Collection.class.isAssignableFrom(actual)) {
      parts.add(part(value -> (Collection<?>) value, argument(exact, Collection.class, 0)));
    } else if (Map.class.isAssignableFrom(actual)) {
      parts.add(part(value -> ((Map<?, ?>) value).keySet(), argument(exact, Map.class, 0)));
      parts.add(part(value -> ((Map<?, ?>) value).values(), argument(exact, Map.class, 1)));
    } else if (actual == Optional.class) {
      parts.add(part(value -> ((Optional<?>) value).stream().toList(), argument(exact, actual, 0)));
    } else {
      ReflectionUtils.doWithFields(
          actual,
          field -> parts.add(part(value -> read(field, value), typeOf(field, exact))),
          field -> dependsOnArguments(field, exact) && field.trySetAccessible());
    }
    return parts.stream().filter(part -> part.type.raw != Object.class).toList();
  }

  private TypeToken<?> narrowedTo(Class<?> actual) {
    try {
      return type.getSubtype(actual);
    } catch (IllegalArgumentException argumentsAreNotPassedOn) {
      return type;
    }
  }

  static Type argument(TypeToken<?> type, Class<?> generic, int index) {
    return type.resolveType(generic.getTypeParameters()[index]).getType();
  }

  private static Type typeOf(Field field, TypeToken<?> owner) {
    return owner.resolveType(field.getGenericType()).getType();
  }

  private static boolean dependsOnArguments(Field field, TypeToken<?> owner) {
    return (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
        && !typeOf(field, owner).equals(field.getGenericType());
  }

  private static Collection<?> read(Field field, Object owner) {
    return Collections.singleton(ReflectionUtils.getField(field, owner));
  }

  private Part part(Function<Object, Collection<?>> values, Type declared) {
    return new Part(
        values, known.computeIfAbsent(upperBound(declared), bound -> new ResultType(bound, known)));
  }

  /** One check of a value, whose parts may form cycles. */
  private static final class Walk {
    int visits;
    private @Nullable Set<Object> entered;

    boolean acceptsPartsOf(ResultType type, Object value) {
      try {
        for (Part part : type.partsOf(value)) {
          for (Object held : part.values.apply(value)) {
            visits++;
            if (held != null && !accepts(part.type, held)) {
              return false;
            }
          }
        }
        return true;
      } catch (RuntimeException unreadable) {
        return true; // Such as a lazy collection that was never loaded, which holds nothing wrong.
      }
    }

    private boolean accepts(ResultType type, Object value) {
      return type.raw.isInstance(value)
          && (!type.generic || !enter(value) || acceptsPartsOf(type, value));
    }

    private boolean enter(Object value) {
      if (entered == null) {
        entered = Sets.newIdentityHashSet();
      }
      return entered.add(value);
    }
  }
}
