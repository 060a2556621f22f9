package io.tieredcache.internal.key;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.tieredcache.internal.fory.PrivateAccess;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Reflection;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes a record or a plain key class apart into its stored fields, and puts it together again. */
final class KeyClass {
  private static final ClassValue<KeyClass> CLASSES =
      new ClassValue<>() {
        @Override
        protected KeyClass computeValue(Class<?> type) {
          return new KeyClass(type);
        }
      };

  private interface Builder {
    Object build(@Nullable Object[] values) throws ReflectiveOperationException, IOException;
  }

  final Class<?> type;
  final List<Field> fields;

  /** Whether this looks like a record whose {@code equals} the compiler wrote. */
  final boolean generatedEquals;

  private final boolean addsNothing;
  private final Builder builder;
  final EqualityProbe probe;

  private KeyClass(Class<?> type) {
    requireNotGenerated(type);
    if (Reflection.isJdk(type) || Reflection.extendsJdkClass(type)) {
      throw CodecException.ofKey(type, "it has no canonical text");
    }
    this.type = type;
    this.fields = Reflection.storedFields(type);
    Method equals = equalsOf(type);
    this.generatedEquals = type.isRecord() && Modifier.isFinal(equals.getModifiers());
    if (equals.getDeclaringClass() == Object.class) {
      throw CodecException.ofKey(
          type, "it needs equals and hashCode methods that compare its fields");
    } else if (generatedEquals && fields.stream().anyMatch(field -> field.getType().isArray())) {
      throw CodecException.ofKey(type, "a record compares its arrays by identity; use a List");
    }
    fields.forEach(Reflection::open);
    this.addsNothing =
        equals.getDeclaringClass() != type
            && Reflection.storedFields(type.getSuperclass()).size() == fields.size();
    this.builder = chooseBuilder();
    this.probe = new EqualityProbe(this, fields.size());
  }

  static void requireNotGenerated(Class<?> type) {
    if (Reflection.isGenerated(type)) {
      throw CodecException.ofKey(type, "it is generated at run time, and so differs between JVMs");
    }
  }

  /** Returns the description of a class, or refuses it. */
  static KeyClass of(Class<?> type) {
    return CLASSES.get(type);
  }

  /**
   * Returns the class as which a key of this one is written where a type is declared. A subclass
   * that adds nothing to a superclass whose instances it equals is written as that superclass.
   */
  KeyClass writtenAs(Class<?> declared, Object key) {
    Class<?> base = type.getSuperclass();
    return addsNothing && declared.isAssignableFrom(base) && EqualityProbe.equalsTwin(base, key)
        ? of(base).writtenAs(declared, key)
        : this;
  }

  @Nullable Object[] valuesOf(Object key) {
    @Nullable Object[] values = new Object[fields.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = Reflection.read(fields.get(i), key);
    }
    return values;
  }

  Object build(@Nullable Object[] values) {
    try {
      return builder.build(values);
    } catch (ReflectiveOperationException | IOException e) {
      throw new IllegalArgumentException("Cannot rebuild a " + type.getName(), e);
    }
  }

  /**
   * A transient field, typically a hash code, is restored by the class's own code: its {@code
   * readObject} method, or else a constructor that takes the stored fields.
   */
  private Builder chooseBuilder() {
    if (type.isRecord()) {
      return requireNonNull(constructorOfFields());
    } else if (Reflection.instanceFields(type).size() == fields.size()) {
      return fieldSetter(List.of());
    }
    List<Method> hooks = readObjectMethods();
    Builder constructor = hooks.isEmpty() ? constructorOfFields() : null;
    return constructor != null ? constructor : fieldSetter(hooks);
  }

  private @Nullable Builder constructorOfFields() {
    List<String> names =
        type.isRecord()
            ? Arrays.stream(type.getRecordComponents()).map(part -> part.getName()).toList()
            : Arrays.stream(type.getDeclaredFields()).map(Field::getName).toList();
    List<Field> parameters =
        fields.stream().sorted(comparing(field -> names.indexOf(field.getName()))).toList();
    int[] sources = parameters.stream().mapToInt(fields::indexOf).toArray();
    Constructor<?> constructor;
    try {
      constructor =
          type.getDeclaredConstructor(
              parameters.stream().map(Field::getType).toArray(Class<?>[]::new));
    } catch (NoSuchMethodException e) {
      return null;
    }
    Reflection.open(constructor);
    return values -> {
      @Nullable Object[] arguments = new Object[sources.length];
      for (int i = 0; i < sources.length; i++) {
        arguments[i] = values[sources[i]];
      }
      return constructor.newInstance(arguments);
    };
  }

  private Builder fieldSetter(List<Method> hooks) {
    Function<@Nullable Object[], Object> factory = PrivateAccess.factory(type);
    return values -> {
      Object key = factory.apply(values);
      for (int i = 0; i < values.length; i++) {
        fields.get(i).set(key, values[i]);
      }
      for (Method hook : hooks) {
        hook.invoke(key, new FieldsAlreadyRead());
      }
      return key;
    };
  }

  private List<Method> readObjectMethods() {
    return Lists.reverse(Reflection.lineage(type)).stream()
        .flatMap(owner -> Stream.of(owner.getDeclaredMethods()))
        .filter(method -> method.getName().equals("readObject"))
        .filter(
            method ->
                Arrays.equals(method.getParameterTypes(), new Class<?>[] {ObjectInputStream.class}))
        .filter(Method::trySetAccessible)
        .toList();
  }

  private static Method equalsOf(Class<?> type) {
    try {
      return type.getMethod("equals", Object.class);
    } catch (NoSuchMethodException e) {
      throw CodecException.ofKey(type, "it has no equals method");
    }
  }

  /** Lets a {@code readObject} method run on fields that have been set for it. */
  private static final class FieldsAlreadyRead extends ObjectInputStream {

    FieldsAlreadyRead() throws IOException {}

    @Override
    public void defaultReadObject() {}
  }
}
