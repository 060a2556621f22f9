package io.tieredcache.adapter;

import io.tieredcache.Inspector;
import io.tieredcache.KeyReport.PastChange;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.StoreException;
import io.tieredcache.spi.Finding;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A namespace as a tool sees it. A manager would not do, because a node also sweeps Redis by its
 * own budget, and discards the records after a failover if it was not given the bus. Calls block.
 */
public interface NamespaceAccess extends AutoCloseable {

  /**
   * Connects to the servers that a builder names. If Redis does not answer, the calls say so.
   *
   * @param toolName stands for this tool in the history of the keys that it invalidates
   */
  static NamespaceAccess open(ManagerBuilder settings, String toolName) {
    return ((Opener) settings).openAccess(toolName);
  }

  String namespace();

  boolean hasBus();

  /**
   * Returns whether a node has ever used the namespace in this Redis.
   *
   * @throws StoreException if Redis cannot be read
   */
  boolean exists();

  Inspector inspector();

  /** Returns the texts that a key may have, since a tool does not know its type. */
  List<String> spellingsOf(String keyText);

  /** Invalidates the keys that have these texts, in any of their spellings. */
  Outcome invalidate(String cache, List<String> keyTexts);

  Outcome invalidateTags(List<String> tags);

  Outcome clear(String cache);

  /**
   * Starts to follow the change log.
   *
   * @param backlog how many of each shard's latest entries to start with
   * @throws StoreException if Redis cannot be read
   */
  Tail tail(long backlog);

  /** Checks how Redis and the bus are set up. */
  List<Finding> check();

  @Override
  void close();

  /** Where an invalidation was recorded. A failure is null if there was none. */
  record Outcome(
      boolean inRedis, boolean onBus, @Nullable String redisFailure, @Nullable String busFailure) {}

  /** The end of the change log. */
  interface Tail extends AutoCloseable {
    /**
     * Passes on the changes since the last call.
     *
     * @param notices is told of an outage, and of changes that were missed
     */
    void poll(Consumer<PastChange> changes, Consumer<String> notices);

    @Override
    void close();
  }

  /** The library's own builder is one. */
  interface Opener {
    NamespaceAccess openAccess(String toolName);
  }
}
