package io.tieredcache.spring.internal.boot;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import io.tieredcache.Backup;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheException;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.config.Settings;
import io.tieredcache.spring.TieredCacheCustomizer;
import io.tieredcache.spring.internal.cache.WorkerPool;
import io.tieredcache.spring.internal.compat.OptionalType;
import io.tieredcache.spring.internal.settings.ApplicationSettings;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;

/**
 * The names of the application's caches, whether or not this instance has used them, so that a new
 * instance can clear what the others have filled. Some names are made at run time. With Actuator's
 * endpoint, instances tell each other of those through a cache.
 */
final class CacheNames implements SmartInitializingSingleton, AutoCloseable {
  static final String CACHE = "tieredcache.names";

  private static final Logger log = LoggerFactory.getLogger(CacheNames.class);
  private static final String KEY = "spring";
  private static final int MAX_SHARED = 10_000;

  /** Names that nobody uses any more expire with the entry, and the others are soon added again. */
  private static final Duration LIFETIME = Duration.ofDays(30);

  /** Redis may have been down, or have lost the entry. */
  private static final Duration SHARE_AGAIN_AFTER = Duration.ofSeconds(30);

  private final List<String> configured;
  private final boolean followsRows;
  private final WorkerPool workers;
  private final ConfigurableListableBeanFactory beans;
  private final @Nullable TieredCache<String, String[]> shared;
  private final Set<String> used = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean isSharingDue = new AtomicBoolean();
  private volatile Supplier<Set<String>> annotated = Set::of;

  CacheNames(
      TieredCacheManager manager,
      List<String> configured,
      WorkerPool workers,
      ConfigurableListableBeanFactory beans) {
    this.configured = configured;
    this.followsRows = ManagerAccess.of(manager).followsRows();
    this.workers = workers;
    this.beans = beans;
    this.shared =
        OptionalType.CACHES_ENDPOINT.beanNames(beans).isEmpty()
            ? null
            : manager
                .cache(CACHE, String.class, String[].class)
                .timeToLive(LIFETIME)
                .backup(Backup.off())
                .build();
  }

  @Override
  public void afterSingletonsInstantiated() {
    annotated = Suppliers.memoize(() -> AnnotatedCacheNames.of(beans));
    if (shared != null) {
      workers.after(SHARE_AGAIN_AFTER, this::shareRepeatedly);
    }
    // Built now, these caches show their mistakes at the start.
    CacheManager caches = beans.getBean(SpringCacheManager.BEAN, CacheManager.class);
    configured.forEach(caches::getCache);
    beans
        .getBeanProvider(TieredCacheCustomizer.class)
        .forEach(custom -> caches.getCache(custom.name()));
    if (followsRows) {
      // Rows are followed only for caches that are built, and Redis may hold entries already.
      Settings settings = beans.getBean(ApplicationSettings.class).settings;
      annotated.get().stream()
          .filter(name -> settings.isSet(name, "follow"))
          .forEach(caches::getCache);
    }
  }

  void add(String name) {
    used.add(name);
    if (shared != null && isSharingDue.compareAndSet(false, true)) {
      workers.after(Duration.ZERO, this::share);
    }
  }

  /** With Redis down, this may lack the names that other instances have made at run time. */
  Set<String> all() {
    Set<String> all = new TreeSet<>(used);
    all.addAll(configured);
    all.addAll(annotated.get());
    all.addAll(listOf(shared == null ? null : shared.getIfPresent(KEY)));
    return all;
  }

  private void shareRepeatedly() {
    share();
    workers.after(SHARE_AGAIN_AFTER, this::shareRepeatedly);
  }

  private synchronized void share() {
    isSharingDue.set(false);
    try {
      List<String> known = listOf(requireNonNull(shared).getIfPresent(KEY));
      if (known.size() < MAX_SHARED && !Set.copyOf(known).containsAll(used)) {
        shared.compute(
            KEY,
            (key, names) ->
                Stream.concat(listOf(names).stream(), used.stream())
                    .distinct()
                    .limit(MAX_SHARED)
                    .toArray(String[]::new));
      }
    } catch (TieredCacheException | IllegalStateException unreachableOrClosed) {
      log.debug("The caches' names will be shared later", unreachableOrClosed);
    }
  }

  private static List<String> listOf(String @Nullable [] names) {
    return names == null ? List.of() : List.of(names);
  }

  @Override
  public void close() {
    if (shared != null) {
      CacheAccess.of(shared).close();
    }
  }
}
