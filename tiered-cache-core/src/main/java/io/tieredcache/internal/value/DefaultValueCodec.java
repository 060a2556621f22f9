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
import org.jspecify.annotations.Nullable;

/**
 * The codec that needs no registration: strings and byte arrays as they are, all else as a graph of
 * objects.
 *
 * @param <V> the type of values
 */
public final class DefaultValueCodec<V> implements ValueCodec<V> {
  private final Class<V> type;

  /** Null for strings and byte arrays. */
  private final @Nullable GraphCodec graph;

  private DefaultValueCodec(Class<V> type, @Nullable GraphCodec graph) {
    this.type = type;
    this.graph = graph;
  }

  /** Returns a codec for a class, or for a generic type such as {@code List<Product>}. */
  public static <V> DefaultValueCodec<V> of(Type declared, AllowedClasses allowed) {
    @SuppressWarnings("unchecked")
    Class<V> type = (Class<V>) Primitives.wrap(Reflection.erase(declared));
    if (type.equals(String.class) || type.equals(byte[].class)) {
      return new DefaultValueCodec<>(type, null);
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
      V checked = type.cast(value);
      if (graph != null) {
        return graph.encode(checked);
      }
      return checked instanceof String text
          ? SurrogateEscape.escape(text).getBytes(UTF_8)
          : ((byte[]) checked).clone();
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
      if (graph != null) {
        return type.cast(graph.decode(bytes, offset, length));
      }
      return type.cast(
          type.equals(String.class)
              ? SurrogateEscape.unescape(new String(bytes, offset, length, UTF_8))
              : Arrays.copyOfRange(bytes, offset, offset + length));
    } catch (Exception | StackOverflowError | LinkageError | AssertionError e) {
      throw CodecException.toDecode(type.getTypeName(), e);
    }
  }

  @Override
  public String format() {
    return graph != null ? graph.format() : type.equals(String.class) ? "text/1" : "bytes/1";
  }

  @Override
  public void declare(Type other) {
    if (graph != null) {
      graph.declare(other);
    }
  }
}
