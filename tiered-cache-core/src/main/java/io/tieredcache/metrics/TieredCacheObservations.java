package io.tieredcache.metrics;

import static java.util.Objects.requireNonNull;

import io.micrometer.common.KeyValues;
import io.micrometer.observation.ObservationRegistry;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.Library;
import io.tieredcache.adapter.ManagerAccess;

/**
 * Makes Micrometer observations of what a manager's caches do, including those built later: reads
 * that miss L1, round trips to Redis, waits for another node, loads and refreshes. Each lies under
 * its caller's observation. An L1 hit makes none, and none holds a key or a value.
 */
public final class TieredCacheObservations {
  private final TieredCacheManager manager;

  /** Creates a binder whose observations bear the manager's namespace as {@code cache.manager}. */
  public TieredCacheObservations(TieredCacheManager manager) {
    Library.MICROMETER.require();
    this.manager = requireNonNull(manager, "manager");
  }

  /** Reports to this registry from now on, in place of any earlier one. */
  public void bindTo(ObservationRegistry registry) {
    requireNonNull(registry, "registry");
    ManagerAccess.of(manager)
        .observeCaches(
            cache -> {
              KeyValues tags =
                  KeyValues.of("cache.manager", manager.namespace(), "cache", cache.name());
              CacheAccess.of(cache).traceWith(() -> ObservationSpan.current(registry, tags));
            });
  }
}
