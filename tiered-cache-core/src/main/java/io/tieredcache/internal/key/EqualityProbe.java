package io.tieredcache.internal.key;

import com.google.common.collect.ImmutableList;
import io.tieredcache.adapter.DerivedKeyField;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Reflection;
import java.lang.reflect.Field;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a class's {@code equals} sees everything that the text of its keys shows. If
 * not, equal keys would have different texts, and invalidating one would leave the other in Redis.
 *
 * <p>Each field is tried once, when it first holds something: a key that differs only in that field
 * must be unequal. One kind of ignored field is harmless, a stored hash code, which the text omits.
 */
final class EqualityProbe {
  private enum Role {
    COMPARED,
    STORED_HASH
  }

  private static final List<DerivedKeyField> DERIVED =
      ImmutableList.copyOf(
          ServiceLoader.load(DerivedKeyField.class, DerivedKeyField.class.getClassLoader()));

  private final KeyClass owner;
  private final AtomicReferenceArray<@Nullable Role> roles;
  private volatile boolean unlikeSuperclasses;

  EqualityProbe(KeyClass owner, int fieldCount) {
    this.owner = owner;
    this.roles = new AtomicReferenceArray<>(fieldCount);
  }

  /** Tries the fields of a key that have not been tried yet, and refuses it if one is ignored. */
  void examine(Object key, @Nullable Object[] values, Class<?> declared) {
    for (int i = 0; i < values.length; i++) {
      Object value = values[i];
      if (value != null && roles.get(i) == null) {
        roles.set(i, roleOf(i, value, key, values));
      }
    }
    // No instance of a superclass can stand where the class itself is declared.
    if (!unlikeSuperclasses && declared != owner.type) {
      for (Class<?> base = owner.type.getSuperclass();
          !Reflection.isJdk(base);
          base = base.getSuperclass()) {
        requireUnlike(base, key);
      }
      unlikeSuperclasses = true;
    }
  }

  boolean isStoredHash(int field) {
    return roles.get(field) == Role.STORED_HASH;
  }

  /** Refuses a key that equals an instance of another class that holds the same fields. */
  static void requireUnlike(Class<?> relative, Object key) {
    if (equalsTwin(relative, key)) {
      throw CodecException.ofKey(
          key.getClass(),
          "it can equal a " + relative.getName() + "; make equals compare getClass() too");
    }
  }

  /** Returns whether a key equals an instance of another class that holds the same fields. */
  static boolean equalsTwin(Class<?> relative, Object key) {
    try {
      KeyClass other = KeyClass.of(relative);
      return areEqual(key, other.build(other.valuesOf(key)));
    } catch (RuntimeException | InstantiationError noSuchTwin) {
      return false;
    }
  }

  private Role roleOf(int index, Object value, Object key, @Nullable Object[] values) {
    Field field = owner.fields.get(index);
    if (DERIVED.stream().anyMatch(derived -> derived.matches(field))) {
      return Role.STORED_HASH;
    }
    for (Object other : othersThan(value, field.getType())) {
      @Nullable Object[] changed = values.clone();
      changed[index] = other;
      Object variant = tryToBuild(changed);
      // A constructor may have rejected the other value, or normalized it.
      if (variant == null || !Objects.equals(Reflection.read(field, variant), other)) {
        continue;
      }
      if (areEqual(key, variant)) {
        if (field.getType() == int.class && Objects.equals(other, variant.hashCode())) {
          return Role.STORED_HASH;
        }
        throw CodecException.ofKey(
            owner.type,
            "its equals ignores the field "
                + field.getName()
                + ", or part of it; compare the field exactly, or make it transient");
      }
    }
    return Role.COMPARED;
  }

  private @Nullable Object tryToBuild(@Nullable Object[] values) {
    try {
      return owner.build(values);
    } catch (RuntimeException rejected) {
      return null;
    }
  }

  private static boolean areEqual(Object key, Object variant) {
    try {
      return key.equals(variant) && variant.equals(key);
    } catch (RuntimeException tripsOverTheDifference) {
      return false;
    }
  }

  private static List<@Nullable Object> othersThan(Object value, Class<?> declared) {
    List<@Nullable Object> others = new ArrayList<>();
    if (value instanceof String text) {
      others.addAll(
          List.of(text + "x", text.toUpperCase(Locale.ROOT), text.toLowerCase(Locale.ROOT)));
    } else if (value instanceof BigDecimal number) {
      others.add(
          new BigDecimal(number.unscaledValue().multiply(BigInteger.TEN), number.scale() + 1));
    } else if (value instanceof Boolean flag) {
      others.add(!flag);
    } else if (value instanceof Number || value instanceof Character) {
      Scalar scalar = Scalar.holding(value);
      if (scalar != null) {
        others.addAll(List.of(scalar.parse("7"), scalar.parse("8")));
      }
    }
    others.removeIf(value::equals);
    if (!declared.isPrimitive()) {
      others.add(null);
    }
    return others;
  }
}
