package io.tieredcache.hibernate.internal.query;

import com.google.common.base.Suppliers;
import io.tieredcache.Backup;
import io.tieredcache.hibernate.internal.region.KeyEncoder;
import io.tieredcache.hibernate.internal.region.RegionContext;
import io.tieredcache.hibernate.internal.region.TieredRegion;
import io.tieredcache.hibernate.internal.region.Token;
import io.tieredcache.hibernate.internal.region.TokenStore;
import io.tieredcache.hibernate.internal.transaction.QueryTracker;
import io.tieredcache.hibernate.internal.transaction.RegionStore;
import io.tieredcache.hibernate.internal.transaction.SessionState;
import java.util.List;
import java.util.function.Supplier;
import org.hibernate.cache.spi.TimestampsRegion;
import org.hibernate.engine.spi.SharedSessionContractImplementor;

/**
 * Takes the place of Hibernate's timestamps, with a {@linkplain TokenStore token} for each table.
 */
public final class TableRegion extends TieredRegion<Token> implements TimestampsRegion {
  private static final long MAX_TABLES = 100_000;

  private final Supplier<TokenStore> tokens =
      Suppliers.memoize(() -> new TokenStore(context, store()));

  public TableRegion(RegionContext context, String name) {
    super(context, name);
  }

  @Override
  @SuppressWarnings("unchecked") // Every token is of that class.
  protected RegionStore<Token> open() {
    return new RegionStore<>(
        context
            .manager
            .cache(
                context.qualify(getName()),
                String.class,
                (Class<Token>) context.format.tokenClass())
            .neverExpire()
            .backup(Backup.off())
            .maximumSize(MAX_TABLES)
            .build(),
        true);
  }

  /** Hibernate asks this for each table of the query whose result it has just got. */
  @Override
  public Object getFromCache(Object table, SharedSessionContractImplementor session) {
    boolean covered =
        SessionState.of(session).queries().noteTable(KeyEncoder.bounded((String) table));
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
