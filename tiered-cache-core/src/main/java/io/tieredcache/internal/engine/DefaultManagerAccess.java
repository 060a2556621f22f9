package io.tieredcache.internal.engine;

import io.tieredcache.TieredCache;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.internal.key.KeyCodec;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.internal.value.DefaultValueCodec;
import io.tieredcache.spi.Timekeeper;
import io.tieredcache.spi.ValueCodec;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** A manager, as its adapters see it. */
record DefaultManagerAccess(Node node, Timekeeper timekeeper) implements ManagerAccess {
  @Override
  public Fence fence() {
    return node.recentChanges.fence();
  }

  @Override
  public boolean mayHaveLostLocks(Duration within) {
    return node.recentChanges.missedChangesWithin(within);
  }

  @Override
  public List<Long> terms() {
    return node.hasRedis
        ? node.shared.places().stream().map(place -> place.term()).toList()
        : List.of();
  }

  @Override
  public ValueCodec<Object> valueCodec(Collection<Class<?>> classes) {
    return DefaultValueCodec.of(Object.class, allowed(classes));
  }

  @Override
  public Function<Object, String> keyEncoder() {
    return KeyCodec.of(Object.class, allowed(List.of()))::encode;
  }

  @Override
  public void observeCaches(Consumer<TieredCache<?, ?>> observer) {
    node.observeCaches(observer);
  }

  private AllowedClasses allowed(Collection<Class<?>> classes) {
    return AllowedClasses.of(node.classLoader, node.allowedPackages, classes);
  }
}
