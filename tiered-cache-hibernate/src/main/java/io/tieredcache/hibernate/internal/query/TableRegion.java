package io.tieredcache.hibernate.internal.query;

import io.tieredcache.adapter.Fence;
import io.tieredcache.hibernate.internal.region.KeyEncoder;
import io.tieredcache.hibernate.internal.region.RegionStoreFactory;
import io.tieredcache.hibernate.internal.region.TieredRegion;
import io.tieredcache.hibernate.internal.region.Token;
import io.tieredcache.hibernate.internal.transaction.LockManager;
import io.tieredcache.hibernate.internal.transaction.QueryTracker;
import io.tieredcache.hibernate.internal.transaction.SessionState;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.hibernate.cache.spi.RegionFactory;
import org.hibernate.cache.spi.TimestampsRegion;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.jspecify.annotations.Nullable;

/** Takes the place of Hibernate's timestamps, with a {@linkplain Token token} for each table. */
public final class TableRegion extends TieredRegion<Token> implements TimestampsRegion {
  private final Supplier<Token> newToken;

  public TableRegion(
      String name, RegionFactory factory, LockManager locks, RegionStoreFactory stores) {
    super(name, factory, locks, () -> stores.openForTokens(factory.qualify(name)));
    newToken = stores::newToken;
  }

  /** Hibernate asks this for each table of the query whose result it has just got. */
  @Override
  public Object getFromCache(Object table, SharedSessionContractImplementor session) {
    boolean covered =
        SessionState.of(session).queries.noteTable(KeyEncoder.bounded((String) table));
    return covered ? QueryTracker.EARLIER : QueryTracker.LATER;
  }

  /** Hibernate puts the later timestamp at a flush, and the earlier after the transaction. */
  @Override
  public void putIntoCache(Object table, Object time, SharedSessionContractImplementor session) {
    if (time.equals(QueryTracker.LATER)) {
      SessionState.of(session)
          .write(store(), List.of(KeyEncoder.bounded((String) table), QueryTracker.ANY_TABLE));
    }
  }

  /** Yields null if one of the tables is being written, or may have been since the fence. */
  CompletableFuture<@Nullable List<Token>> tokensOf(List<String> tables, Fence fence) {
    return store().access.stamp(tables, fence, newToken);
  }
}
