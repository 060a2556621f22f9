package io.tieredcache.internal.l2;

import io.tieredcache.Health;
import io.tieredcache.ManagerStats;
import java.util.List;
import java.util.Map;

/** L2 as its manager sees it. All other code gets only the {@link L2} or the {@link ChangeFeed}. */
public interface ManagedL2 extends L2, ChangeFeed, AutoCloseable {

  /** Blocks until L2 is usable or known to be down, and throws if it refuses this node. */
  default void start() {}

  /** Does the periodic work that is due. */
  void tick();

  void report(List<Health.Problem> problems);

  Map<ManagerStats.Count, Long> counts();

  @Override
  void close();
}
