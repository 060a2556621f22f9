package io.tieredcache.jcache;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.CacheBuilder;
import io.tieredcache.config.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.cache.configuration.CompleteConfiguration;
import javax.cache.configuration.MutableConfiguration;
import org.jspecify.annotations.Nullable;

/**
 * A JCache configuration that can also switch on what the specification lacks. What it sets wins
 * over the settings. It is serializable only if the functions given to it are.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public final class TieredConfiguration<K, V> extends MutableConfiguration<K, V> {
  private static final long serialVersionUID = 1;

  private final List<Consumer<? super CacheBuilder<K, V>>> customizers = new ArrayList<>();
  private @Nullable Callable<? extends Stream<? extends K>> bloomSeeds;
  private @Nullable Boolean strictReads;

  /** Creates a configuration with the specification's defaults. */
  public TieredConfiguration() {}

  /** Copies a configuration. */
  public TieredConfiguration(CompleteConfiguration<K, V> configuration) {
    super(configuration);
    if (configuration instanceof TieredConfiguration<K, V> tiered) {
      customizers.addAll(tiered.customizers);
      bloomSeeds = tiered.bloomSeeds;
      strictReads = tiered.strictReads;
    }
  }

  /** Adds a function that sets more on the cache's builder. It must not build the cache. */
  @CanIgnoreReturnValue
  public TieredConfiguration<K, V> customize(Consumer<? super CacheBuilder<K, V>> customizer) {
    customizers.add(requireNonNull(customizer, "customizer"));
    return this;
  }

  /**
   * Switches the Bloom guard on, sized by the cache's {@code bloom-*} settings.
   *
   * @param seeds streams all keys that exist, reading the origin afresh on each call
   */
  @CanIgnoreReturnValue
  public TieredConfiguration<K, V> setBloomSeeds(Callable<? extends Stream<? extends K>> seeds) {
    bloomSeeds = requireNonNull(seeds, "seeds");
    return this;
  }

  /** Sets whether each read first catches up with Redis, at the cost of a shared round trip. */
  @CanIgnoreReturnValue
  public TieredConfiguration<K, V> setStrictReads(boolean strict) {
    strictReads = strict;
    return this;
  }

  void applyTo(CacheBuilder<K, V> builder, Settings settings) {
    settings.configure(builder);
    if (strictReads != null) {
      builder.strictReads(strictReads);
    }
    if (bloomSeeds != null) {
      builder.bloomGuard(settings.bloomGuard(builder.name(), bloomSeeds));
    }
    customizers.forEach(customizer -> customizer.accept(builder));
  }
}
