package io.tieredcache.internal.sync;

import io.tieredcache.internal.runtime.Text;
import io.tieredcache.spi.Bus;
import org.jspecify.annotations.Nullable;

/**
 * The manager's settings that concern synchronization.
 *
 * @param repeatMillis the delay of a second invalidation after an import, or 0 for none
 */
public record SyncSettings(String namespace, @Nullable Bus bus, long repeatMillis, Limits limits) {

  /** Names the manager in messages. */
  String subject() {
    return "namespace " + Text.quote(namespace);
  }

  /**
   * What a node keeps in memory during an outage.
   *
   * @param backlogChanges the most changes that await one shard
   * @param unsentBytes roughly the most memory for events that await the bus
   */
  public record Limits(int backlogChanges, long unsentBytes) {
    public static final Limits DEFAULT = new Limits(200_000, 16 << 20);
  }
}
