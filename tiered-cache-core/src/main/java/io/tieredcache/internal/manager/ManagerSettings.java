package io.tieredcache.internal.manager;

import io.tieredcache.ManagerBuilder;
import io.tieredcache.internal.redis.transport.RedisClients;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.sync.SyncSettings;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Timekeeper;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A manager's checked settings; see {@link ManagerBuilder}.
 *
 * @param redis connects to Redis, or is null for caches that are private to this manager
 */
record ManagerSettings(
    String namespace,
    @Nullable Supplier<RedisClients.Client> redis,
    Duration redisTimeout,
    @Nullable Bus bus,
    @Nullable Duration repeatInvalidationsAfter,
    long backupBudget,
    int maximumConcurrentRefreshes,
    List<String> allowedPackages,
    ClassLoader classLoader,
    @Nullable Executor executor,
    @Nullable Timekeeper timekeeper) {

  ManagerSettings {
    Checks.name("namespace", namespace);
    Checks.positive("redisTimeout", redisTimeout);
    Checks.positive("repeatInvalidationsAfter", repeatInvalidationsAfter);
    Checks.notNegative("backupBudget", backupBudget);
    Checks.positive("maximumConcurrentRefreshes", maximumConcurrentRefreshes);
    AllowedClasses.checkPackages(allowedPackages);
    if (bus != null && redis == null) {
      throw new IllegalArgumentException(
          "bus is set but redis is not: nodes cannot share caches without Redis");
    }
    allowedPackages = List.copyOf(allowedPackages);
  }

  /** Returns what the manager allows all its caches, and these packages and classes. */
  AllowedClasses allowing(List<String> packages, Collection<Class<?>> classes) {
    return AllowedClasses.of(
        classLoader, Stream.concat(allowedPackages.stream(), packages.stream()).toList(), classes);
  }

  SyncSettings forSync() {
    long repeat = repeatInvalidationsAfter == null ? 0 : Millis.of(repeatInvalidationsAfter);
    return new SyncSettings(namespace, bus, repeat, SyncSettings.Limits.DEFAULT);
  }
}
