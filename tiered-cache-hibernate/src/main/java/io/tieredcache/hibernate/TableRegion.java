package io.tieredcache.hibernate;

import com.google.common.base.Suppliers;
import io.tieredcache.Backup;
import io.tieredcache.hibernate.Tokens.Token;
import java.util.List;
import java.util.function.Supplier;
import org.hibernate.cache.spi.TimestampsRegion;
import org.hibernate.engine.spi.SharedSessionContractImplementor;

/** Takes the place of Hibernate's timestamps, with a {@linkplain Tokens token} for each table. */
final class TableRegion extends TieredRegion<Token> implements TimestampsRegion {
  /** The only two timestamps that Hibernate is shown. Results bear the later one. */
  static final long EARLIER = 0;

  static final long LATER = 1;

  /** Changes with every table. A native query that names no tables depends on it. */
  static final String ANY_TABLE = "*";

  private static final long MAX_TABLES = 100_000;

  private final Supplier<Tokens> tokens =
      Suppliers.memoize(() -> new Tokens(unit.manager, store()));

  TableRegion(Unit unit, String name) {
    super(unit, name);
  }

  @Override
  Store<Token> open() {
    return new Store<>(
        unit.manager
            .cache(unit.qualify(getName()), String.class, Token.class)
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
    return covered ? EARLIER : LATER;
  }

  /** Hibernate puts the later timestamp at a flush, and the earlier after the transaction. */
  @Override
  public void putIntoCache(Object table, Object time, SharedSessionContractImplementor session) {
    if (time.equals(LATER)) {
      SessionState.of(session).write(store(), List.of(Keys.bounded((String) table), ANY_TABLE));
    }
  }

  Tokens tokens() {
    return tokens.get();
  }
}
