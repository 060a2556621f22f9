package io.tieredcache;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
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
  private static final CallOptions DEFAULTS = new CallOptions(null, Set.of());

  private final @Nullable Duration lifetime;
  private final Set<String> tags;

  private CallOptions(@Nullable Duration lifetime, Set<String> tags) {
    this.lifetime = lifetime;
    this.tags = tags;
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
    return new CallOptions(lifetime, tags);
  }

  /** Like {@link #withTags(Collection)}. */
  public CallOptions withTags(String... tags) {
    return withTags(Arrays.asList(tags));
  }

  /**
   * Returns a copy that gives the stored entry these tags, besides those of {@link
   * CacheBuilder#tags}. A "not found" bears them too. They stay with the key when it is refreshed
   * or updated by an atomic call, until a put replaces them.
   *
   * <p>They have the same limits too. If they exceed those, a put fails, and a loaded value is
   * returned without being cached.
   */
  public CallOptions withTags(Collection<String> tags) {
    return new CallOptions(
        lifetime, Collections.unmodifiableSet(new LinkedHashSet<>(requireNonNull(tags, "tags"))));
  }

  /** Returns the tags that the call gives its entry. */
  public Set<String> tags() {
    return tags;
  }

  /** Returns the lifetime, or nothing if the cache's time to live applies. */
  public Optional<Duration> lifetime() {
    return Optional.ofNullable(lifetime);
  }

  @Override
  List<?> fields() {
    return Arrays.asList(lifetime, tags);
  }
}
