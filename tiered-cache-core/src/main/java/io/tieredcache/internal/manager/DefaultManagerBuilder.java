package io.tieredcache.internal.manager;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tieredcache.ManagerBuilder;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.Library;
import io.tieredcache.adapter.NamespaceAccess;
import io.tieredcache.internal.redis.transport.RedisClients;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.RowSource;
import io.tieredcache.spi.Timekeeper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Collects a manager's settings. {@link ManagerBuilder} finds this class by its name. */
public final class DefaultManagerBuilder extends ManagerBuilder implements NamespaceAccess.Opener {
  final String namespace;
  @Nullable Supplier<RedisClients.Client> redis;
  Duration redisTimeout = Duration.ofMillis(500);
  @Nullable Bus bus;
  @Nullable RowSource rowSource;
  @Nullable Duration repeatInvalidationsAfter;
  long backupBudget = 1L << 30;
  int maximumConcurrentRefreshes = 32;
  int auditsPerSecond = 10;
  final List<String> allowedPackages = new ArrayList<>();
  ClassLoader classLoader =
      requireNonNullElse(
          Thread.currentThread().getContextClassLoader(),
          DefaultManagerBuilder.class.getClassLoader());
  @Nullable Executor executor;
  @Nullable String nodeName;
  @Nullable Timekeeper timekeeper;

  public DefaultManagerBuilder(String namespace) {
    Library.requireThoseOfCore();
    this.namespace = requireNonNull(namespace, "namespace");
  }

  @Override
  public ManagerBuilder redis(String uri) {
    requireNonNull(uri, "redis");
    redis = () -> RedisClients.forUri(uri);
    return this;
  }

  @Override
  public ManagerBuilder redis(Config config) {
    requireNonNull(config, "redis");
    redis = () -> RedisClients.forConfig(config);
    return this;
  }

  @Override
  public ManagerBuilder redis(RedissonClient client) {
    requireNonNull(client, "redis");
    redis = () -> RedisClients.borrow(client);
    return this;
  }

  @Override
  public ManagerBuilder redisTimeout(Duration timeout) {
    redisTimeout = requireNonNull(timeout, "redisTimeout");
    return this;
  }

  @Override
  public ManagerBuilder bus(Bus bus) {
    this.bus = requireNonNull(bus, "bus");
    return this;
  }

  @Override
  public ManagerBuilder rowSource(RowSource source) {
    rowSource = requireNonNull(source, "rowSource");
    return this;
  }

  @Override
  public ManagerBuilder repeatInvalidationsAfter(Duration delay) {
    repeatInvalidationsAfter = requireNonNull(delay, "repeatInvalidationsAfter");
    return this;
  }

  @Override
  public ManagerBuilder backupBudget(long bytes) {
    backupBudget = bytes;
    return this;
  }

  @Override
  public ManagerBuilder maximumConcurrentRefreshes(int refreshes) {
    maximumConcurrentRefreshes = refreshes;
    return this;
  }

  @Override
  public ManagerBuilder auditsPerSecond(int entries) {
    auditsPerSecond = entries;
    return this;
  }

  @Override
  public ManagerBuilder allowPackages(String... packages) {
    allowedPackages.addAll(List.of(packages));
    return this;
  }

  @Override
  public ManagerBuilder classLoader(ClassLoader classLoader) {
    this.classLoader = requireNonNull(classLoader, "classLoader");
    return this;
  }

  @Override
  public ManagerBuilder executor(Executor executor) {
    this.executor = requireNonNull(executor, "executor");
    return this;
  }

  @Override
  public ManagerBuilder nodeName(String name) {
    nodeName = requireNonNull(name, "nodeName");
    return this;
  }

  @Override
  public ManagerBuilder timekeeper(Timekeeper timekeeper) {
    this.timekeeper = requireNonNull(timekeeper, "timekeeper");
    return this;
  }

  @Override
  public TieredCacheManager build() {
    Checks.name("namespace", namespace);
    if (nodeName != null) {
      Checks.name("nodeName", nodeName);
    }
    Checks.positive("redisTimeout", redisTimeout);
    Checks.positive("repeatInvalidationsAfter", repeatInvalidationsAfter);
    Checks.notNegative("backupBudget", backupBudget);
    Checks.positive("maximumConcurrentRefreshes", maximumConcurrentRefreshes);
    Checks.notNegative("auditsPerSecond", (long) auditsPerSecond);
    AllowedClasses.checkPackages(allowedPackages);
    if (bus != null && redis == null) {
      throw new IllegalArgumentException(
          "bus is set but redis is not: nodes cannot share caches without Redis");
    }
    return DefaultCacheManager.start(this);
  }

  @Override
  public NamespaceAccess openAccess(String toolName) {
    Checks.name("namespace", namespace);
    if (redis == null) {
      throw new IllegalArgumentException(
          "There is no Redis, so only their own JVM can reach the caches");
    }
    return new DefaultNamespaceAccess(this, redis.get(), toolName);
  }
}
