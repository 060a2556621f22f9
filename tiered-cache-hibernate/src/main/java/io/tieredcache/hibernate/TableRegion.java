package io.tieredcache.hibernate;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.Backup;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.hibernate.cache.spi.TimestampsRegion;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.jspecify.annotations.Nullable;

/**
 * Takes the place of Hibernate's timestamps. Each table has a random token, which a write locks and
 * removes like any entry and which the next query replaces. A result is valid while its tables have
 * the tokens that it was stored with. So no clock is read, and a lost token means "changed now".
 */
final class TableRegion extends TieredRegion<Long> implements TimestampsRegion {
  /** The only two timestamps that Hibernate is shown. Results bear the later one. */
  static final long EARLIER = 0;

  static final long LATER = 1;

  /** Changes with every table. A native query that names no tables depends on it. */
  static final String ANY_TABLE = "*";

  private static final long MAX_TABLES = 100_000;

  /** Shared, so that this node's queries do not compete for the lease of a missing token. */
  private final Map<String, CompletableFuture<@Nullable Long>> fetches = new ConcurrentHashMap<>();

  TableRegion(Unit unit, String name) {
    super(unit, name);
  }

  @Override
  Store<Long> open() {
    return new Store<>(
        unit.manager
            .cache(unit.qualify(getName()), String.class, Long.class)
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
      SessionState state = SessionState.of(session);
      state.write(store(), Keys.bounded((String) table));
      state.write(store(), ANY_TABLE);
    }
  }

  /** Finds or makes a table's token. The result is null if the table is being written. */
  CompletableFuture<@Nullable Long> token(String table, long fence) {
    CompletableFuture<@Nullable Long> mine = new CompletableFuture<>();
    CompletableFuture<@Nullable Long> running = fetches.putIfAbsent(table, mine);
    if (running != null) {
      return running;
    }
    read(table)
        .thenCompose(token -> token != null ? completedFuture(token) : create(table, fence))
        .whenComplete(
            (token, failure) -> {
              fetches.remove(table);
              mine.complete(token);
            });
    return mine;
  }

  private CompletableFuture<@Nullable Long> create(String table, long fence) {
    return store()
        .access
        .fill(table, ThreadLocalRandom.current().nextLong(), fence, Set.of())
        .thenCompose(stored -> read(table));
  }

  private CompletableFuture<@Nullable Long> read(String table) {
    return store().cache.async().getIfPresent(table);
  }
}
