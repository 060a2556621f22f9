package io.tieredcache.internal.value;

import static java.util.Objects.requireNonNull;

import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.JdkCatalog;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Takes the place, in a stream of Java's serialization, of an object that is not {@code
 * Serializable} or must keep its identity.
 *
 * @param kind the ordinal of a {@link Kind}
 * @param parts what the object is rebuilt from
 */
@SuppressWarnings({"ArrayRecordComponent", "EnumOrdinal"}) // Never compared.
record StandIn(byte kind, @Nullable Object[] parts) implements Serializable {

  /** The ordinal is stored, so new kinds go last. */
  @SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
  enum Kind {
    /** A class, and then the values of its stored fields. */
    FIELDS(StandIn::fromFields),
    /** A class, and the name of one of its constants. */
    CONSTANT(in -> in.valueClass().singletons.named(in.part(1), in.part(0))),
    OBJECT(in -> new Object()),
    OPTIONAL(in -> Optional.ofNullable(in.parts[0])),
    OPTIONAL_INT(in -> in.isEmpty() ? OptionalInt.empty() : OptionalInt.of(in.<Integer>part(0))),
    OPTIONAL_LONG(in -> in.isEmpty() ? OptionalLong.empty() : OptionalLong.of(in.<Long>part(0))),
    OPTIONAL_DOUBLE(
        in -> in.isEmpty() ? OptionalDouble.empty() : OptionalDouble.of(in.<Double>part(0))),
    ENTRY(in -> Map.entry(in.<Object>part(0), in.<Object>part(1))),
    SUBLIST(in -> new ArrayList<>(Arrays.asList(in.parts)).subList(0, in.parts.length)),
    FROZEN_SUBLIST(in -> Arrays.stream(in.parts).toList().subList(0, in.parts.length)),
    CHARSET(in -> Charset.forName(in.part(0))),
    PATH(in -> Path.of(in.<String>part(0))),
    /** The bytes, the position, the limit, and whether the order is big-endian. */
    BYTE_BUFFER(
        in ->
            ByteBuffer.wrap(in.part(0))
                .position(in.<Integer>part(1))
                .limit(in.<Integer>part(2))
                .order(in.<Boolean>part(3) ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN));

    private final Function<StandIn, @Nullable Object> restorer;

    Kind(Function<StandIn, @Nullable Object> restorer) {
      this.restorer = restorer;
    }

    StandIn of(@Nullable Object... parts) {
      return new StandIn((byte) ordinal(), parts);
    }
  }

  private static final List<Kind> KINDS = List.of(Kind.values());
  private static final Class<?> FROZEN_ENTRY = Map.entry(0, 0).getClass();

  /** Returns the stand-in for one of the JDK's value types that are not serializable, or null. */
  static @Nullable StandIn ofJdkValue(Object value) {
    if (value.getClass() == Object.class) {
      return Kind.OBJECT.of();
    } else if (value instanceof Optional<?> optional) {
      return Kind.OPTIONAL.of(new Object[] {optional.orElse(null)});
    } else if (value instanceof OptionalInt optional) {
      return Kind.OPTIONAL_INT.of(optional.stream().boxed().toArray());
    } else if (value instanceof OptionalLong optional) {
      return Kind.OPTIONAL_LONG.of(optional.stream().boxed().toArray());
    } else if (value instanceof OptionalDouble optional) {
      return Kind.OPTIONAL_DOUBLE.of(optional.stream().boxed().toArray());
    } else if (value instanceof Map.Entry<?, ?> entry && value.getClass() == FROZEN_ENTRY) {
      return Kind.ENTRY.of(entry.getKey(), entry.getValue());
    } else if (value instanceof List<?> list) {
      boolean frozen = JdkCatalog.isFrozenContainer(list.getClass());
      return (frozen ? Kind.FROZEN_SUBLIST : Kind.SUBLIST).of(list.toArray());
    } else if (value instanceof Charset charset) {
      return Kind.CHARSET.of(charset.name());
    } else if (value instanceof Path path && path.getFileSystem() == FileSystems.getDefault()) {
      return Kind.PATH.of(path.toString());
    } else if (value instanceof ByteBuffer buffer && buffer.hasArray()) {
      byte[] bytes = new byte[buffer.capacity()];
      buffer.duplicate().clear().get(bytes);
      return Kind.BYTE_BUFFER.of(
          bytes, buffer.position(), buffer.limit(), buffer.order() == ByteOrder.BIG_ENDIAN);
    }
    return null;
  }

  /** Returns the object that this stands for. */
  @Nullable Object restore() {
    return KINDS.get(kind).restorer.apply(this);
  }

  boolean is(Kind other) {
    return kind == other.ordinal();
  }

  private @Nullable Object fromFields() {
    ValueClass type = valueClass();
    if (!type.needsStandIn() || parts.length != 1 + type.stored.length) {
      throw new CodecException("it does not fit the fields of " + type.type.getName());
    }
    Object built = type.build(Arrays.copyOfRange(parts, 1, parts.length));
    return SerializationHooks.apply(type.hooks.readResolve(), built);
  }

  private ValueClass valueClass() {
    return ValueClass.of(part(0));
  }

  private boolean isEmpty() {
    return parts.length == 0;
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The caller's cast checks it.
  private <T> T part(int index) {
    return (T) requireNonNull(parts[index]);
  }
}
