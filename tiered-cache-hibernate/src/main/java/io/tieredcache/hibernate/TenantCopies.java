package io.tieredcache.hibernate;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.hibernate.Tokens.Token;
import io.tieredcache.spi.CacheAccess.FillOption;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The tenants' entries of one region. Nothing tells which rows tenants share: a search path, a view
 * or a synonym can lead them to one table. So each has a copy under a key of its own, and the row's
 * key holds a {@linkplain Tokens token} by which any tenant's write ends them all.
 */
final class TenantCopies {
  record Copy(Token token, Object value) {}

  private final Store<Object> store;
  private final Tokens tokens;

  TenantCopies(TieredCacheManager manager, Store<Object> store) {
    this.store = store;
    this.tokens = new Tokens(manager, store);
  }

  @Nullable Object get(String row, String key) {
    Object valid =
        store.getIf(
            key, found -> found instanceof Copy copy && tokens.isCurrent(row, copy.token()));
    return valid instanceof Copy copy ? copy.value() : null;
  }

  /** Returns whether a fill is needless, without asking Redis. */
  boolean isLocal(String row, String key) {
    return store.access.getIfLocal(key) instanceof Copy copy
        && copy.token().equals(store.access.getIfLocal(row));
  }

  CompletableFuture<Boolean> fill(String row, String key, Object value, long fence) {
    return tokens.stamp(
        List.of(row),
        fence,
        stamps ->
            store.access.fill(
                key, new Copy(stamps.get(0), value), fence, Set.of(FillOption.OVERWRITE)));
  }
}
