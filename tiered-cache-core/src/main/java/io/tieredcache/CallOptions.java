package io.tieredcache;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a single call does differently from its cache's settings. Instances are immutable, so they
 * can be kept in constants.
 *
 * <pre>{@code
 * sessions.put(id, session, CallOptions.defaults().withLifetime(Duration.ofMinutes(5)));
 * }</pre>
 */
public final class CallOptions extends ValueObject {
  private static final CallOptions DEFAULTS = new CallOptions(null);

  private final @Nullable Duration lifetime;

  private CallOptions(@Nullable Duration lifetime) {
    this.lifetime = lifetime;
  }

  /** Returns the options that leave everything to the cache's settings. */
  public static CallOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Returns a copy that keeps the stored value fresh for exactly this long, in place of the cache's
   * time to live and jitter. Afterwards it serves as a backup, like any other value. Zero stores
   * nothing and invalidates the key. A century or more means that the value never expires.
   *
   * @throws IllegalArgumentException if the lifetime is negative
   */
  public CallOptions withLifetime(Duration lifetime) {
    if (requireNonNull(lifetime, "lifetime").isNegative()) {
      throw new IllegalArgumentException("lifetime must be zero or more, but was " + lifetime);
    }
    return new CallOptions(lifetime);
  }

  /** Returns the lifetime, or nothing if the cache's time to live applies. */
  public Optional<Duration> lifetime() {
    return Optional.ofNullable(lifetime);
  }

  @Override
  List<?> fields() {
    return Collections.singletonList(lifetime);
  }
}
