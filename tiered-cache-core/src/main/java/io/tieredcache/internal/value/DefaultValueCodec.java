package io.tieredcache.internal.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Primitives;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.Reflection;
import io.tieredcache.internal.types.SurrogateEscape;
import io.tieredcache.spi.ValueCodec;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.Objects;

/**
 * The codec that needs no registration: strings and byte arrays as they are, all else as a graph of
 * objects.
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
    Class<V> type = (Class<V>) Primitives.wrap(Reflection.erase(declared));
    if (type.equals(String.class)) {
      return new DefaultValueCodec<>(type, new Strings());
    } else if (type.equals(byte[].class)) {
      return new DefaultValueCodec<>(type, new Bytes());
    }
    return new DefaultValueCodec<>(
        type, new GraphCodec(declared instanceof Class ? type : declared, allowed));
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
      throw CodecException.toEncode(
          value, e, "Cache a record of plain data instead, or set another codec");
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
      throw CodecException.toDecode(type.getTypeName(), e);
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

  private static final class Strings implements ValueCodec<Object> {
    @Override
    public byte[] encode(Object value) {
      return SurrogateEscape.escape((String) value).getBytes(UTF_8);
    }

    @Override
    public Object decode(byte[] bytes, int offset, int length) {
      return SurrogateEscape.unescape(new String(bytes, offset, length, UTF_8));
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
}
