package io.tieredcache.hibernate.query;

import com.google.common.base.Suppliers;
import io.tieredcache.Backup;
import io.tieredcache.hibernate.region.Keys;
import io.tieredcache.hibernate.region.RegionContext;
import io.tieredcache.hibernate.region.TieredRegion;
import io.tieredcache.hibernate.region.Token;
import io.tieredcache.hibernate.region.TokenStamps;
import io.tieredcache.hibernate.transaction.QueryLookups;
import io.tieredcache.hibernate.transaction.RegionStore;
import io.tieredcache.hibernate.transaction.SessionState;
import java.util.List;
import java.util.function.Supplier;
import org.hibernate.cache.spi.TimestampsRegion;
import org.hibernate.engine.spi.SharedSessionContractImplementor;

/**
 * Takes the place of Hibernate's timestamps, with a {@linkplain TokenStamps token} for each table.
 */
public final class TableRegion extends TieredRegion<Token> implements TimestampsRegion {
  private static final long MAX_TABLES = 100_000;

  private final Supplier<TokenStamps> tokens =
      Suppliers.memoize(() -> new TokenStamps(context, store()));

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
    boolean covered = SessionState.of(session).queries().noteTable(Keys.bounded((String) table));
    return covered ? QueryLookups.EARLIER : QueryLookups.LATER;
  }

  /** Hibernate puts the later timestamp at a flush, and the earlier after the transaction. */
  @Override
  public void putIntoCache(Object table, Object time, SharedSessionContractImplementor session) {
    if (time.equals(QueryLookups.LATER)) {
      SessionState.of(session)
          .write(store(), List.of(Keys.bounded((String) table), QueryLookups.ANY_TABLE));
    }
  }

  TokenStamps tokens() {
    return tokens.get();
  }
}
