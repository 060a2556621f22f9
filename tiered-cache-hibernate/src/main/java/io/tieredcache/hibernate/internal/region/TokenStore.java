package io.tieredcache.hibernate.internal.region;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.CacheAccess.FillOption;
import io.tieredcache.adapter.Fence;
import io.tieredcache.hibernate.internal.transaction.RegionStore;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets a write end entries whose keys it does not know: the results of a table's queries, and all
 * tenants' copies of a row. What is written has a random token, which the write locks and removes
 * like any entry and which the next reader replaces. An entry is valid while the tokens that it was
 * stored with are. So no clock is read, and a lost token means "changed now".
 */
public final class TokenStore {
  private final TieredCacheManager manager;
  private final Supplier<Token> newToken;
  private final RegionStore<? super Token> store;

  /** Shared, so that this node's readers do not compete for the lease of a missing token. */
  private final Map<String, CompletableFuture<@Nullable Token>> fetches = new ConcurrentHashMap<>();

  TokenStore(
      TieredCacheManager manager, Supplier<Token> newToken, RegionStore<? super Token> store) {
    this.manager = manager;
    this.newToken = newToken;
    this.store = store;
  }

  public boolean isCurrent(String key, Token token) {
    return token.equals(store.get(key));
  }

  /**
   * Finds or makes the keys' tokens, and stores with them what was loaded after the fence. A token
   * may have been made after a change that the load lacks. Once the node has caught up past the
   * tokens, it knows of any such change, as one that came after the fence.
   */
  public CompletableFuture<Boolean> stamp(
      List<String> keys, Fence fence, Function<List<Token>, CompletableFuture<Boolean>> fill) {
    if (store.mayHaveChanged(keys, fence)) {
      return completedFuture(false);
    }
    List<CompletableFuture<@Nullable Token>> fetched =
        keys.stream().map(key -> fetch(key, fence)).toList();
    return CompletableFuture.allOf(fetched.toArray(CompletableFuture<?>[]::new))
        .thenCompose(all -> manager.syncAsync())
        .thenCompose(
            caughtUp -> {
              List<Token> tokens =
                  fetched.stream().map(CompletableFuture::join).filter(Objects::nonNull).toList();
              return tokens.size() < keys.size() || store.mayHaveChanged(keys, fence)
                  ? completedFuture(false)
                  : fill.apply(tokens);
            });
  }

  /** The result is null if the key is being written. */
  private CompletableFuture<@Nullable Token> fetch(String key, Fence fence) {
    CompletableFuture<@Nullable Token> mine = new CompletableFuture<>();
    CompletableFuture<@Nullable Token> running = fetches.putIfAbsent(key, mine);
    if (running != null) {
      return running;
    }
    read(key)
        .thenCompose(
            found ->
                found instanceof Token ? completedFuture(found) : create(key, found != null, fence))
        .whenComplete(
            (found, failure) -> {
              fetches.remove(key);
              mine.complete(found instanceof Token token ? token : null);
            });
    return mine;
  }

  /** A session without a tenant may have put the row itself under the key. */
  private CompletableFuture<@Nullable Object> create(String key, boolean taken, Fence fence) {

    Set<FillOption> options = taken ? Set.of(FillOption.OVERWRITE) : Set.of();
    return store.access.fill(key, newToken.get(), fence, options).thenCompose(stored -> read(key));
  }

  private CompletableFuture<@Nullable Object> read(String key) {
    return store.cache.async().getIfPresent(key).<@Nullable Object>thenApply(found -> found);
  }
}
