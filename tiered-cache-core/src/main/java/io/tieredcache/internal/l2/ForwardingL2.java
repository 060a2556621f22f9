package io.tieredcache.internal.l2;

import io.tieredcache.StoreException;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** An L2 that adds something to how another runs commands, and leaves all else to it. */
public abstract class ForwardingL2 implements L2 {
  protected final L2 l2;

  protected ForwardingL2(L2 l2) {
    this.l2 = l2;
  }

  @Override
  public final CompletableFuture<Void> recordElsewhere(List<Change> changes, StoreException cause) {
    return l2.recordElsewhere(changes, cause);
  }

  @Override
  public final int shards() {
    return l2.shards();
  }

  @Override
  public final CompletableFuture<KeyPage> scan(int shard, String cache, String cursor) {
    return l2.scan(shard, cache, cursor);
  }
}
