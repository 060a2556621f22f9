package io.tieredcache.internal.types;

import com.google.common.collect.Sets;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether callers can safely share an instance.
 *
 * <p>Declared types cannot tell: a {@code List} field may hold {@code List.of()} or an {@code
 * ArrayList}. So each class is reduced once to the fields whose contents matter, and only those are
 * followed. In doubt the answer is no, which costs a copy per read and is never wrong.
 */
public final class Immutability {
  private static final int MAX_DEPTH = 200;

  /** Small graphs are walked without a record of the objects seen, which would cost the most. */
  private static final int UNRECORDED_VISITS = 128;

  private enum Verdict {
    IMMUTABLE,
    MUTABLE,
    AS_ITS_FIELDS,
    AS_ITS_CONTENTS
  }

  private record Plan(Verdict verdict, List<Field> fields) {
    Plan(Verdict verdict) {
      this(verdict, List.of());
    }
  }

  private static final ClassValue<Plan> PLANS =
      new ClassValue<>() {
        @Override
        protected Plan computeValue(Class<?> type) {
          return plan(type);
        }
      };

  private int visits;
  private @Nullable Set<Object> seen;

  private Immutability() {}

  /** Returns whether nothing that can be reached from {@code value} can ever change. */
  public static boolean isDeeplyImmutable(Object value) {
    return value instanceof String || new Immutability().test(value, 0);
  }

  private boolean test(@Nullable Object value, int depth) {
    if (value == null || value instanceof String) {
      return true;
    }
    Plan plan = PLANS.get(value.getClass());
    if (plan.verdict == Verdict.IMMUTABLE) {
      return true;
    } else if (plan.verdict == Verdict.MUTABLE || depth > MAX_DEPTH) {
      return false;
    } else if (wasVisited(value)) {
      return true;
    } else if (plan.verdict == Verdict.AS_ITS_CONTENTS) {
      return testContents(value, depth + 1);
    }
    for (Field field : plan.fields) {
      if (!test(Reflection.read(field, value), depth + 1)) {
        return false;
      }
    }
    return true;
  }

  private boolean testContents(Object container, int depth) {
    if (container instanceof Collection<?> collection) {
      return testAll(collection, depth);
    } else if (container instanceof Map<?, ?> map) {
      return testAll(map.keySet(), depth) && testAll(map.values(), depth);
    } else if (container instanceof Map.Entry<?, ?> entry) {
      return test(entry.getKey(), depth) && test(entry.getValue(), depth);
    }
    return test(((Optional<?>) container).orElse(null), depth);
  }

  private boolean testAll(Collection<?> elements, int depth) {
    for (Object element : elements) {
      if (!test(element, depth)) {
        return false;
      }
    }
    return true;
  }

  private boolean wasVisited(Object value) {
    if (seen == null) {
      if (++visits <= UNRECORDED_VISITS) {
        return false;
      }
      seen = Sets.newIdentityHashSet();
    }
    return !seen.add(value);
  }

  private static Plan plan(Class<?> type) {
    if (JdkCatalog.isImmutable(type) || Enum.class.isAssignableFrom(type)) {
      return new Plan(Verdict.IMMUTABLE);
    } else if (JdkCatalog.isFrozenContainer(type)) {
      return new Plan(Verdict.AS_ITS_CONTENTS);
    } else if (type.isArray() || Reflection.isJdk(type) || Reflection.extendsJdkClass(type)) {
      return new Plan(Verdict.MUTABLE);
    }
    List<Field> fields = Reflection.instanceFields(type);
    List<Field> followed =
        fields.stream().filter(field -> !holdsOnlyImmutables(field.getType())).toList();
    if (!fields.stream().allMatch(field -> Modifier.isFinal(field.getModifiers()))
        || !followed.stream().allMatch(Field::trySetAccessible)) {
      return new Plan(Verdict.MUTABLE);
    }
    return followed.isEmpty()
        ? new Plan(Verdict.IMMUTABLE)
        : new Plan(Verdict.AS_ITS_FIELDS, followed);
  }

  private static boolean holdsOnlyImmutables(Class<?> declared) {
    return declared.isEnum()
        || (Modifier.isFinal(declared.getModifiers()) && JdkCatalog.isImmutable(declared));
  }
}
