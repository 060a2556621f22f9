package io.tieredcache.config;

import io.tieredcache.CacheBuilder;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.config.Key.Scope;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * One row of {@link Key}: where a key may stand, how its value is read, and what it tells a
 * builder.
 *
 * @param reader runs as soon as the settings are loaded, so that a bad value fails the start
 */
record Rule(
    Scope scope,
    Function<Setting, ?> reader,
    BiConsumer<ManagerBuilder, Setting> onManager,
    CacheEffect onCache) {

  /** Applies the strongest setting of a key, and may look at the other keys of its block. */
  interface CacheEffect {
    void apply(CacheBuilder<Object, Object> builder, Setting setting, CacheBlock block);
  }

  /** Returns a rule for a key that an adapter reads, or that is applied along with another key. */
  static Rule passive(Scope scope, Function<Setting, ?> reader) {
    return new Rule(scope, reader, (builder, setting) -> {}, (builder, setting, block) -> {});
  }

  static <T> Rule manager(Function<Setting, T> reader, BiConsumer<ManagerBuilder, T> setter) {
    return new Rule(
        Scope.MANAGER,
        reader,
        (builder, setting) -> setter.accept(builder, reader.apply(setting)),
        (builder, setting, block) -> {});
  }

  static <T> Rule cache(
      Function<Setting, T> reader, BiConsumer<CacheBuilder<Object, Object>, T> setter) {
    return custom(
        reader, (builder, setting, block) -> setter.accept(builder, reader.apply(setting)));
  }

  /** Returns a rule for a key of a cache that needs other keys, or the class loader. */
  static Rule custom(Function<Setting, ?> reader, CacheEffect effect) {
    return new Rule(Scope.CACHE, reader, (builder, setting) -> {}, effect);
  }

  /** Returns a copy whose key may stand in a cache's block too. */
  Rule alsoForCaches(CacheEffect effect) {
    return new Rule(Scope.BOTH, reader, onManager, effect);
  }
}
