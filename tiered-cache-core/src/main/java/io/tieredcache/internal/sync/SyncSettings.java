package io.tieredcache.internal.sync;

import io.tieredcache.spi.Bus;
import org.jspecify.annotations.Nullable;

/**
 * The manager's settings that concern synchronization.
 *
 * @param repeatMillis the delay of a second invalidation after an import, or 0 for none
 */
public record SyncSettings(
    String namespace, @Nullable Bus bus, long repeatMillis, long backupBudget) {}
