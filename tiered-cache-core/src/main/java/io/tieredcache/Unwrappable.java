package io.tieredcache;

/**
 * A manager, cache or builder that may be a wrapper around the one that this library made. The
 * adapters and {@code TieredCacheMetrics} use {@link #unwrap} to reach the real one, so they accept
 * any decorator or proxy that passes that call on to its delegate.
 */
public interface Unwrappable {
  /**
   * Returns this object, or one that it wraps, as the given type. A decorator overrides it with
   * {@code type.isInstance(this) ? type.cast(this) : delegate.unwrap(type)}.
   *
   * @throws IllegalArgumentException if there is no such object
   */
  default <T> T unwrap(Class<T> type) {
    if (!type.isInstance(this)) {
      throw new IllegalArgumentException(
          "%s cannot be unwrapped to %s. If it is a wrapper, it must pass unwrap on to its delegate."
              .formatted(getClass().getName(), type.getName()));
    }
    return type.cast(this);
  }
}
