package io.tieredcache.hibernate.internal.query;

import com.google.common.base.Suppliers;
import io.tieredcache.hibernate.internal.region.KeyEncoder;
import io.tieredcache.hibernate.internal.region.RegionStoreFactory;
import io.tieredcache.hibernate.internal.region.TieredRegion;
import io.tieredcache.hibernate.internal.region.Token;
import io.tieredcache.hibernate.internal.region.TokenStore;
import io.tieredcache.hibernate.internal.transaction.LockManager;
import io.tieredcache.hibernate.internal.transaction.QueryTracker;
import io.tieredcache.hibernate.internal.transaction.SessionState;
import java.util.List;
import java.util.function.Supplier;
import org.hibernate.cache.spi.RegionFactory;
import org.hibernate.cache.spi.TimestampsRegion;
import org.hibernate.engine.spi.SharedSessionContractImplementor;

/**
 * Takes the place of Hibernate's timestamps, with a {@linkplain TokenStore token} for each table.
 */
public final class TableRegion extends TieredRegion<Token> implements TimestampsRegion {
  private final Supplier<TokenStore> tokens;

  public TableRegion(
      String name, RegionFactory factory, LockManager locks, RegionStoreFactory stores) {
    super(name, factory, locks, () -> stores.openForTokens(factory.qualify(name)));
    tokens = Suppliers.memoize(() -> stores.tokensIn(store()));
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

  TokenStore tokens() {
    return tokens.get();
  }
}
