package io.tieredcache.hibernate;

import io.tieredcache.CacheBuilder;
import io.tieredcache.hibernate.Fills.Fill;
import io.tieredcache.hibernate.Tokens.Token;
import io.tieredcache.spi.CacheAccess.FillOption;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.hibernate.CacheMode;
import org.hibernate.cache.spi.QueryKey;
import org.hibernate.cache.spi.QueryResultsRegion;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.jspecify.annotations.Nullable;

/**
 * Query results, each with the {@linkplain Tokens tokens} of its tables.
 *
 * <p>Hibernate names a query's tables only while it checks an item that it found. So a miss is
 * answered with an item without rows: Hibernate asks about each table, and then runs the query.
 */
final class QueryRegion extends TieredRegion<QueryRegion.Result> implements QueryResultsRegion {
  private static final long DEFAULT_BYTES = 64 << 20;

  /** The rows stay encoded, because the application gets their values and may change them. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Result(List<String> tables, List<Token> tokens, byte[] rows) {}

  private final String cacheName;
  private final TableRegion tables;
  private final Object miss = Internals.item(TableRegion.LATER, null);

  QueryRegion(Unit unit, String name, String cacheName, TableRegion tables) {
    super(unit, name);
    this.cacheName = cacheName;
    this.tables = tables;
  }

  @Override
  Store<Result> open() {
    CacheBuilder<String, Result> builder =
        unit.manager.cache(cacheName, String.class, Result.class);
    if (!unit.settings.isSet(cacheName, "maximum-size")) {
      builder.maximumWeight(DEFAULT_BYTES);
    }
    return open(builder, unit.mapping().codec(Result.class));
  }

  @Override
  public @Nullable Object getFromCache(Object query, SharedSessionContractImplementor session) {
    SessionState state = SessionState.of(session);
    String key = keyOf(query);
    if (key == null || !state.mayRead(store())) {
      return null;
    }
    Result result = store().getIf(key, this::isCurrent);
    List<?> rows = result != null ? unit.mapping().rows.read(result) : null;
    if (result == null || rows == null) {
      state.queries().missed(query, key, state.fenceForNextStatement());
      return miss;
    }
    state.queries().hit(query, key, result.tables());
    return Internals.item(TableRegion.LATER, rows);
  }

  private @Nullable String keyOf(Object query) {
    try {
      return unit.keys.ofQuery((QueryKey) query);
    } catch (IllegalArgumentException e) {
      store().warnOfUncacheable(e);
      return null;
    }
  }

  private boolean isCurrent(Result result) {
    for (int i = 0; i < result.tables().size(); i++) {
      if (!tables.tokens().isCurrent(result.tables().get(i), result.tokens().get(i))) {
        return false;
      }
    }
    return true;
  }

  @Override
  public void putIntoCache(Object query, Object item, SharedSessionContractImplementor session) {
    SessionState state = SessionState.of(session);
    QueryLookups.Lookup lookup = state.queries().end(query);
    if (!state.mayFill()) {
      return;
    }
    if (lookup != null) {
      fill(state, lookup, Internals.rowsOf(item));
    } else if (session.getCacheMode() == CacheMode.REFRESH) {
      String key = keyOf(query);
      if (key != null) {
        state.fill(new Fill(store(), 1, () -> store().cache.async().invalidate(key)));
      }
    }
  }

  private void fill(SessionState state, QueryLookups.Lookup lookup, List<?> rows) {
    List<String> read =
        lookup.tables().isEmpty() ? List.of(TableRegion.ANY_TABLE) : List.copyOf(lookup.tables());
    Tokens tokens = tables.tokens();
    long fence = state.fence(lookup.fence(), since -> tokens.mayHaveChanged(read, since));
    if (tokens.mayHaveChanged(read, fence)) {
      return;
    }
    try {
      byte[] encoded = unit.mapping().rows.write(rows);
      int weight = 1 + encoded.length / 1024;
      state.fill(new Fill(store(), weight, () -> store(lookup.key(), read, encoded, fence)));
    } catch (IllegalArgumentException e) {
      store().warnOfUncacheable(e);
    }
  }

  private CompletableFuture<Boolean> store(String key, List<String> read, byte[] rows, long fence) {
    Set<FillOption> overwrite = Set.of(FillOption.OVERWRITE);
    return tables
        .tokens()
        .stamp(
            read,
            fence,
            stamps -> store().access.fill(key, new Result(read, stamps, rows), fence, overwrite));
  }
}
