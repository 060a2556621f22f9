package io.tieredcache.hibernate.internal.query;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.base.Suppliers;
import io.tieredcache.adapter.CacheAccess.FillOption;
import io.tieredcache.adapter.Fence;
import io.tieredcache.hibernate.internal.compat.QueryInternals;
import io.tieredcache.hibernate.internal.region.TieredRegion;
import io.tieredcache.hibernate.internal.region.Token;
import io.tieredcache.hibernate.internal.region.UnitMapping;
import io.tieredcache.hibernate.internal.transaction.LoadBuffer.Fill;
import io.tieredcache.hibernate.internal.transaction.LockManager;
import io.tieredcache.hibernate.internal.transaction.QueryTracker;
import io.tieredcache.hibernate.internal.transaction.RegionStore;
import io.tieredcache.hibernate.internal.transaction.SessionState;
import io.tieredcache.hibernate.internal.transaction.SnapshotTracker;
import io.tieredcache.hibernate.internal.transaction.WriteBuffer.Row;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.hibernate.cache.spi.QueryKey;
import org.hibernate.cache.spi.QueryResultsRegion;
import org.hibernate.cache.spi.RegionFactory;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.jspecify.annotations.Nullable;

/**
 * Query results, each with the {@linkplain Token tokens} of its tables.
 *
 * <p>Hibernate names a query's tables only while it checks an item that it found. So a miss is
 * answered with an item without rows: Hibernate asks about each table, and then runs the query.
 */
public final class ResultRegion extends TieredRegion<ResultRegion.Result>
    implements QueryResultsRegion {

  private static final List<String> ALL_TABLES = List.of(QueryTracker.ANY_TABLE);

  /** Refreshed results wait for the commit like written rows, which are bounded only in number. */
  private static final int MAX_REFRESHED_BYTES = 16 << 10;

  /** The rows stay encoded, because the application gets their values and may change them. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Result(List<String> tables, List<Token> tokens, byte[] rows) {}

  private final Supplier<UnitMapping> mapping;
  private final TableRegion tables;
  private final Supplier<RowCodec> rowCodec;
  private final Object miss = QueryInternals.item(QueryTracker.LATER, null);

  public ResultRegion(
      String name,
      RegionFactory factory,
      LockManager locks,
      Supplier<RegionStore<Result>> opener,
      TableRegion tables,
      Supplier<UnitMapping> mapping) {
    super(name, factory, locks, opener);
    this.tables = tables;
    this.mapping = mapping;
    this.rowCodec = Suppliers.memoize(() -> new RowCodec(mapping.get()));
  }

  @Override
  public @Nullable Object getFromCache(Object query, SharedSessionContractImplementor session) {
    SessionState state = SessionState.of(session);
    String key = keyOf(query, state);
    if (key == null) {
      return null;
    }
    Result result = (Result) state.loadedItself(store(), key);
    if (result == null) {
      if (!state.mayRead(store())) {
        return null;
      }
      result = sharedResult(key, state.fences);
    }
    List<?> rows = result != null ? rowCodec.get().read(result.rows()) : null;
    if (result == null || rows == null) {
      state.queries.missed(query, key, state.fences.ofNextStatement());
      return miss;
    }
    state.queries.hit(query, key, result.tables());
    state.connections.expectNoStatement();
    return QueryInternals.item(QueryTracker.LATER, rows);
  }

  private @Nullable String keyOf(Object query, SessionState state) {
    String route = state.route.name();
    try {
      return route == null ? null : mapping.get().keys.ofQuery((QueryKey) query, route);
    } catch (IllegalArgumentException e) {
      store().warnOfUncacheable(e);
      return null;
    }
  }

  private @Nullable Result sharedResult(String key, SnapshotTracker fences) {
    Result result = store().getValid(key, found -> isCurrent(found) ? found : null);
    return result == null || fences.isNewerThanSnapshot(tables.store(), result::tables)
        ? null
        : result;
  }

  private boolean isCurrent(Result result) {
    for (int i = 0; i < result.tables().size(); i++) {
      if (!result.tokens().get(i).equals(tables.store().get(result.tables().get(i)))) {
        return false;
      }
    }
    return true;
  }

  @Override
  public void putIntoCache(Object query, Object item, SharedSessionContractImplementor session) {
    SessionState state = SessionState.of(session);
    QueryTracker.Lookup lookup = state.queries.end(query);
    if (lookup == null) {
      putUnasked(query, item, state);
    } else if (state.mayFill()) {
      fill(state, lookup, item);
    }
  }

  /** The cache mode skipped the lookup, so the query's tables are unknown, and all count. */
  private void putUnasked(Object query, Object item, SessionState state) {
    String key = keyOf(query, state);
    if (key == null) {
      return;
    }
    if (!state.isRefreshing()) {
      if (state.mayFill()) {
        fill(state, new QueryTracker.Lookup(key, Set.of(), false, Fence.NONE), item);
      }
      return;
    }
    Fence fence = state.fences.ofLoadedRow(store(), List.of(key));
    byte[] rows = state.mayFill() ? encode(item) : null;
    Row row =
        rows == null || rows.length > MAX_REFRESHED_BYTES
            ? null
            : new Row(key, rows, List.of(key), ofKey -> store(key, ALL_TABLES, rows, fence, ofKey));
    var unused = state.refreshed(store(), List.of(key), row, fence);
  }

  private void fill(SessionState state, QueryTracker.Lookup lookup, Object item) {
    byte[] rows = encode(item);
    if (rows == null) {
      return;
    }
    String key = lookup.key();
    List<String> read = lookup.tables().isEmpty() ? ALL_TABLES : List.copyOf(lookup.tables());
    Predicate<Fence> changedSince =
        since ->
            tables.store().mayHaveChanged(read, since)
                || store().access.hasChangedSince(key, since);
    Fence fence = state.fences.ofLoad(lookup.fence(), changedSince);
    Fill fill = new Fill(store(), key, () -> store(key, read, rows, fence, fence));
    Result unstamped = new Result(read, List.of(), rows);
    var unused = state.loaded(fill, unstamped, 1 + rows.length / 1024, tables.store(), read);
  }

  private byte @Nullable [] encode(Object item) {
    try {
      return rowCodec.get().write(QueryInternals.rowsOf(item));
    } catch (IllegalArgumentException e) {
      store().warnOfUncacheable(e);
      return null;
    }
  }

  private CompletableFuture<Boolean> store(
      String key, List<String> read, byte[] rows, Fence fenceOfTables, Fence fenceOfKey) {
    Set<FillOption> overwrite = Set.of(FillOption.OVERWRITE);
    return tables
        .tokensOf(read, fenceOfTables)
        .thenCompose(
            tokens ->
                tokens == null
                    ? completedFuture(false)
                    : store()
                        .access
                        .fill(key, new Result(read, tokens, rows), fenceOfKey, overwrite));
  }
}
