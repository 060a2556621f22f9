package io.tieredcache.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Throwables;
import com.google.common.primitives.Primitives;
import io.tieredcache.spi.ValueCodec;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.Objects;

/**
 * The codec that needs no registration: strings and byte arrays as they are, all else through
 * Apache Fory.
 *
 * @param <V> the type of values
 */
public final class DefaultValueCodec<V> implements ValueCodec<V> {
  private final Class<V> type;
  private final ValueCodec<Object> encoding;

  private DefaultValueCodec(Class<V> type, ValueCodec<Object> encoding) {
    this.type = type;
    this.encoding = encoding;
  }

  /** Returns a codec for a class, or for a generic type such as {@code List<Product>}. */
  public static <V> DefaultValueCodec<V> of(Type declared, AllowedClasses allowed) {
    @SuppressWarnings("unchecked")
    Class<V> type = (Class<V>) Primitives.wrap(Classes.erase(declared));
    if (type.equals(String.class)) {
      return new DefaultValueCodec<>(type, new Strings());
    } else if (type.equals(byte[].class)) {
      return new DefaultValueCodec<>(type, new Bytes());
    }
    return new DefaultValueCodec<>(
        type, new Graphs(declared instanceof Class ? type : declared, allowed));
  }

  /**
   * {@inheritDoc}
   *
   * @throws IllegalArgumentException if the value could not be read back
   */
  @Override
  public byte[] encode(V value) {
    try {
      return encoding.encode(type.cast(value));
    } catch (Exception | StackOverflowError | LinkageError | AssertionError e) {
      throw new IllegalArgumentException(
          "Cannot cache this " + value.getClass().getTypeName() + ": " + explain(e), e);
    }
  }

  /**
   * {@inheritDoc}
   *
   * @throws IllegalArgumentException if the bytes are no value of the declared type
   */
  @Override
  public V decode(byte[] bytes, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, bytes.length);
    try {
      return type.cast(encoding.decode(bytes, offset, length));
    } catch (Exception | StackOverflowError | LinkageError | AssertionError e) {
      throw new IllegalArgumentException(
          "Cannot read a stored " + type.getTypeName() + ": " + explain(e), e);
    }
  }

  @Override
  public String format() {
    return encoding.format();
  }

  @Override
  public void declare(Type other) {
    encoding.declare(other);
  }

  private static String explain(Throwable failure) {
    Throwable cause = Throwables.getRootCause(failure);
    if (cause instanceof Refusal) {
      return String.valueOf(cause.getMessage());
    } else if (cause instanceof StackOverflowError
        || String.valueOf(cause.getMessage()).contains("max depth")) {
      return "it nests more than " + GraphSerializer.MAX_DEPTH + " objects deep. Flatten it";
    }
    return cause.toString();
  }

  private static final class Strings implements ValueCodec<Object> {
    @Override
    public byte[] encode(Object value) {
      return Surrogates.escape((String) value).getBytes(UTF_8);
    }

    @Override
    public Object decode(byte[] bytes, int offset, int length) {
      return Surrogates.unescape(new String(bytes, offset, length, UTF_8));
    }

    @Override
    public String format() {
      return "text/1";
    }
  }

  private static final class Bytes implements ValueCodec<Object> {
    @Override
    public byte[] encode(Object value) {
      return ((byte[]) value).clone();
    }

    @Override
    public Object decode(byte[] bytes, int offset, int length) {
      return Arrays.copyOfRange(bytes, offset, offset + length);
    }

    @Override
    public String format() {
      return "bytes/1";
    }
  }

  /** A serializer that has failed may be left half-way, so only success returns it to the pool. */
  private static final class Graphs implements ValueCodec<Object> {
    private final ClassPolicy policy;
    private final String format;
    private final Pool<GraphSerializer> pool;

    Graphs(Type declared, AllowedClasses allowed) {
      this.policy = new ClassPolicy(declared, allowed);
      this.format = "fory/1/" + Shapes.of(declared, policy.declared());
      this.pool = new Pool<>(() -> new GraphSerializer(Classes.erase(declared), policy));
    }

    @Override
    public byte[] encode(Object value) {
      GraphSerializer serializer = pool.take();
      byte[] bytes = serializer.write(value);
      pool.give(serializer);
      return bytes;
    }

    @Override
    public Object decode(byte[] bytes, int offset, int length) {
      GraphSerializer serializer = pool.take();
      Object value = serializer.read(bytes, offset, length);
      pool.give(serializer);
      return value;
    }

    @Override
    public String format() {
      return format;
    }

    @Override
    public void declare(Type type) {
      policy.declare(type);
    }
  }
}
