package io.tieredcache;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The immutable answer to a read: the value, where it came from, and how old it is.
 *
 * @param <V> the type of values
 */
public final class Lookup<V> extends ValueObject {
  private final @Nullable V value;
  private final Source source;
  private final Duration age;

  /** Creates an answer. */
  public Lookup(@Nullable V value, Source source, Duration age) {
    this.value = value;
    this.source = requireNonNull(source, "source");
    this.age = requireNonNull(age, "age");
  }

  /** Returns the value, or null if there is none. */
  public @Nullable V value() {
    return value;
  }

  /** Returns where the answer came from. */
  public Source source() {
    return source;
  }

  /** Returns how long ago the value was stored, or zero if it was not stored. */
  public Duration age() {
    return age;
  }

  @Override
  List<?> fields() {
    return Arrays.asList(value, source, age);
  }

  /** Leaves the value out, so that logging an answer reveals no data. */
  @Override
  public String toString() {
    return "Lookup[source=%s, age=%s]".formatted(source, age);
  }

  /** Where an answer came from. */
  public enum Source {
    /** A fresh entry in this JVM. */
    L1,
    /** A fresh record in Redis. */
    L2,
    /** An expired entry, or one that this node cannot confirm because it is cut off. */
    BACKUP,
    /** A loader on this node. */
    ORIGIN,
    /** The cache's fallback, after a load failed. */
    FALLBACK,
    /** The key validator or the Bloom guard, which rejected the key. */
    GUARD,
    /** Nowhere: no tier within reach holds the key, and no load was asked for. */
    NONE
  }
}
