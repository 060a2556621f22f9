package io.tieredcache.internal.write;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Where a transaction's changes wait for its commit. */
public interface ChangeBuffer<K, V> {
  /** Holds changes back. Returns null, and takes none, if the transaction has ended. */
  @Nullable CompletableFuture<Void> hold(List<Write<K, V>> changes);
}
