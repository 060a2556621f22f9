package io.tieredcache.hibernate;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.CacheBuilder;
import io.tieredcache.hibernate.Fills.Fill;
import io.tieredcache.spi.CacheAccess.FillOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.hibernate.CacheMode;
import org.hibernate.cache.spi.QueryKey;
import org.hibernate.cache.spi.QueryResultsRegion;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.jspecify.annotations.Nullable;

/**
 * Query results, each with the {@linkplain TableRegion tokens} of its tables.
 *
 * <p>Hibernate names a query's tables only while it checks an item that it found. So a miss is
 * answered with an item without rows: Hibernate asks about each table, and then runs the query.
 */
final class QueryRegion extends TieredRegion<QueryRegion.Result> implements QueryResultsRegion {
  private static final long DEFAULT_BYTES = 64 << 20;

  /** The rows stay encoded, because the application gets their values and may change them. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Result(List<String> tables, List<Long> tokens, byte[] rows) {}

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
    Result result = currentResult(key);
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

  private @Nullable Result currentResult(String key) {
    Result result = store().get(key);
    if (result == null || isCurrent(result)) {
      return result;
    }
    store().access.dropLocally(key); // Another node may have run the query since.
    result = store().get(key);
    return result != null && isCurrent(result) ? result : null;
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
    long fence = state.fence(lookup.fence(), since -> mayHaveChanged(read, since));
    if (mayHaveChanged(read, fence)) {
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

  /**
   * A token may have been made after a change that the rows lack. Once the node has caught up past
   * the tokens, it knows of any such change, as one that came after the fence.
   */
  private CompletableFuture<Boolean> store(String key, List<String> read, byte[] rows, long fence) {
    if (mayHaveChanged(read, fence)) {
      return completedFuture(false);
    }
    List<CompletableFuture<@Nullable Long>> fetches = new ArrayList<>();
    read.forEach(table -> fetches.add(tables.token(table, fence)));
    return CompletableFuture.allOf(fetches.toArray(CompletableFuture<?>[]::new))
        .thenCompose(fetched -> unit.manager.syncAsync())
        .thenCompose(
            caughtUp -> {
              List<Long> tokens = new ArrayList<>();
              for (CompletableFuture<@Nullable Long> fetch : fetches) {
                Long token = fetch.join();
                if (token == null) {
                  return completedFuture(false);
                }
                tokens.add(token);
              }
              Result result = new Result(read, tokens, rows);
              return mayHaveChanged(read, fence)
                  ? completedFuture(false)
                  : store().access.fill(key, result, fence, Set.of(FillOption.OVERWRITE));
            });
  }

  private boolean mayHaveChanged(List<String> read, long fence) {
    return read.stream().anyMatch(table -> tables.store().access.hasChangedSince(table, fence));
  }
}
