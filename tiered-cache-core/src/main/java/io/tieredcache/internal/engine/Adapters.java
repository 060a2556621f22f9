package io.tieredcache.internal.engine;

import io.tieredcache.Backup;
import io.tieredcache.CacheBuilder;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.internal.codec.AllowedClasses;
import io.tieredcache.internal.origin.Turn;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.Executor;

/** What the SPI needs of a manager. */
public final class Adapters {
  private Adapters() {}

  public static boolean mayHaveLostLocks(TieredCacheManager manager, Duration within) {
    return ((Node) manager).recentChanges.missedChangesWithin(within);
  }

  /** Returns what the manager allows all its caches, and these classes. */
  public static AllowedClasses allowed(TieredCacheManager manager, Collection<Class<?>> classes) {
    Node node = (Node) manager;
    return AllowedClasses.of(node.classLoader, node.allowedPackages, classes);
  }

  public static void keepBackupOnlyWithLoader(CacheBuilder<?, ?> builder) {
    ((CacheSettings<?, ?>) builder).defaultBackupWithoutLoader = Backup.off();
  }

  public static Executor currentLoad() {
    Turn turn = Turn.current();
    return turn == null ? Runnable::run : turn::run;
  }
}
