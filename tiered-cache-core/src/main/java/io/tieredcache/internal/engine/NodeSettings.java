package io.tieredcache.internal.engine;

import io.tieredcache.ManagerBuilder;
import io.tieredcache.internal.redis.transport.RedisClients;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.sync.SyncSettings;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Timekeeper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a {@link ManagerBuilder} collects. */
public final class NodeSettings {
  final String namespace;
  public @Nullable Supplier<RedisClients.Client> redis;
  public Duration redisTimeout = Duration.ofMillis(500);
  public @Nullable Bus bus;
  public @Nullable Duration repeatInvalidationsAfter;
  public long backupBudget = 1L << 30;
  public int maximumConcurrentRefreshes = 32;
  public final List<String> allowedPackages = new ArrayList<>();
  public ClassLoader classLoader =
      Objects.requireNonNullElse(
          Thread.currentThread().getContextClassLoader(), NodeSettings.class.getClassLoader());
  public @Nullable Executor executor;
  public @Nullable Timekeeper timekeeper;

  public NodeSettings(String namespace) {
    this.namespace = namespace;
  }

  public void validate() {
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
  }

  SyncSettings forSync() {
    long repeat = repeatInvalidationsAfter == null ? 0 : Millis.of(repeatInvalidationsAfter);
    return new SyncSettings(namespace, bus, repeat, SyncSettings.Limits.DEFAULT);
  }
}
