package io.tieredcache.hibernate.internal.region;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.adapter.CacheAccess.FillOption;
import io.tieredcache.adapter.Fence;
import io.tieredcache.hibernate.internal.transaction.RegionStore;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads and fills the entries of a region of entities, collections and natural ids.
 *
 * <p>Most lie under their row's key. But nothing tells which rows tenants share: a search path, a
 * view or a replica can lead them to one table. So each has a copy under a key of its own, and the
 * row's key holds a {@linkplain Token token} by which any tenant's write ends them all. An id with
 * an unusual {@linkplain FoldedId spelling} depends on a token in the same way.
 */
public final class RowStore {
  public record Copy(Token token, Object value) {}

  public record Spelled(Token token, Object value) {}

  private final RegionStore<Object> store;
  private final Supplier<Token> newToken;

  RowStore(RegionStore<Object> store, Supplier<Token> newToken) {
    this.store = store;
    this.newToken = newToken;
  }

  /** Returns the valid value under the slot, which is the row's key or that of a tenant's copy. */
  @Nullable Object get(RowKey key, String slot) {
    return store.getValid(slot, found -> validValue(key, found, store::get));
  }

  /** Returns whether a fill is needless, without asking Redis. */
  boolean isLocal(RowKey key, String slot) {
    Object found = store.access.getIfLocal(slot);
    return found != null && validValue(key, found, store.access::getIfLocal) != null;
  }

  private static @Nullable Object validValue(
      RowKey key, Object found, Function<String, @Nullable Object> tokenAt) {
    Object value = found;
    if (value instanceof Copy copy) {
      if (!copy.token().equals(tokenAt.apply(key.row()))) {
        return null;
      }
      value = copy.value();
    }
    if (value instanceof Spelled spelled) {
      FoldedId spellings = key.spellings();
      boolean valid = spellings != null && spelled.token().equals(tokenAt.apply(spellings.token()));
      return valid ? spelled.value() : null;
    }
    return value instanceof Token ? null : value; // Other sessions may have a tenant.
  }

  CompletableFuture<Boolean> fill(RowKey key, String slot, Object value, Fence fence) {
    List<String> trusted = key.keysToTrust();
    boolean isCopy = !slot.equals(key.row());
    boolean isSpelled = trusted.size() > 1;
    if (!isCopy && !isSpelled) {
      boolean taken = store.access.getIfLocal(slot) instanceof Token;
      return store.access.fill(slot, value, fence, taken ? Set.of(FillOption.OVERWRITE) : Set.of());
    }
    return store
        .access
        .stamp(isCopy ? trusted : trusted.subList(1, 2), fence, newToken)
        .thenCompose(
            tokens -> {
              if (tokens == null) {
                return completedFuture(false);
              }
              Object inner =
                  isSpelled ? new Spelled((Token) tokens.get(tokens.size() - 1), value) : value;
              Object outer = isCopy ? new Copy((Token) tokens.get(0), inner) : inner;
              return store.access.fill(slot, outer, fence, Set.of(FillOption.OVERWRITE));
            });
  }
}
