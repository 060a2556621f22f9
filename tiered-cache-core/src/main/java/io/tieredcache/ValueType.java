package io.tieredcache;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;

/**
 * Declares a generic type of values: {@code new ValueType<List<Product>>() {}}.
 *
 * @param <V> the type
 */
public abstract class ValueType<V> {
  private final Type type;

  /** Captures the type argument of an anonymous subclass. */
  protected ValueType() {
    if (!(getClass().getGenericSuperclass() instanceof ParameterizedType declared)) {
      throw new IllegalArgumentException(
          "ValueType needs a type argument, as in new ValueType<List<Product>>() {}");
    }
    type = declared.getActualTypeArguments()[0];
  }

  /** Returns the declared type. */
  public final Type type() {
    return type;
  }
}
