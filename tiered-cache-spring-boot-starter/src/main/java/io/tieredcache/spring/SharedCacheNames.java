package io.tieredcache.spring;

import io.tieredcache.Backup;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheException;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.CacheAccess;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The names of the caches that any instance has used, kept in a cache. Through them Actuator also
 * reaches a cache whose name was made at run time on another instance.
 */
final class SharedCacheNames implements AutoCloseable {
  static final String CACHE = "tieredcache.names";

  private static final String KEY = "spring";
  private static final int MAX_NAMES = 10_000;

  /** Names that nobody uses any more go with the entry; the others are soon added again. */
  private static final Duration LIFE = Duration.ofDays(30);

  private static final long REPEAT_SECONDS = 30;

  private final TieredCache<String, String[]> shared;
  private final Set<String> own;
  private final AtomicBoolean isDue = new AtomicBoolean();
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(
          task -> {
            Thread daemon = new Thread(null, task, "tiered-cache-names", 0, false);
            daemon.setDaemon(true);
            return daemon;
          });

  SharedCacheNames(TieredCacheManager manager, Set<String> own) {
    this.own = own;
    shared =
        manager
            .cache(CACHE, String.class, String[].class)
            .timeToLive(LIFE)
            .backup(Backup.off())
            .build();
    // Redis may have been down, or have lost the entry.
    thread.scheduleWithFixedDelay(this::publish, REPEAT_SECONDS, REPEAT_SECONDS, TimeUnit.SECONDS);
  }

  /** Tells the other instances of this one's caches, without making the caller wait. */
  void publishSoon() {
    if (isDue.compareAndSet(false, true) && !thread.isShutdown()) {
      thread.execute(this::publish);
    }
  }

  /** Returns what this instance has learnt so far. With Redis down, that may be nothing. */
  List<String> all() {
    return listOf(shared.getIfPresent(KEY));
  }

  private void publish() {
    isDue.set(false);
    try {
      List<String> known = all();
      if (known.size() < MAX_NAMES && !Set.copyOf(known).containsAll(own)) {
        shared.compute(
            KEY,
            (key, names) ->
                Stream.concat(listOf(names).stream(), own.stream())
                    .distinct()
                    .limit(MAX_NAMES)
                    .toArray(String[]::new));
      }
    } catch (TieredCacheException | IllegalStateException unreachableOrClosed) {
      ApplicationSettings.log.debug("The caches' names will be shared later", unreachableOrClosed);
    }
  }

  private static List<String> listOf(String @Nullable [] names) {
    return names == null ? List.of() : List.of(names);
  }

  @Override
  public void close() {
    thread.shutdownNow();
    CacheAccess.of(shared).close();
  }
}
