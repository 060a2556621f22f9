package io.tieredcache.internal.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Draft;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.cache.ValueMapper.Decoded;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Command.ClaimToken;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.tag.TokenStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One call of {@link CacheAccess#stamp}, for which the keys of an adapter's cache act as tags. */
public final class TokenStamper<K, V> {
  private final LocalCache<K, V> cache;
  private final Node node;
  private final List<CacheKey<K>> keys;
  private final Fence fence;
  private final long sentAt;
  private final Map<Integer, Decoded<V>> found = new HashMap<>();

  public TokenStamper(LocalCache<K, V> cache, Node node, List<K> keys, Fence fence) {
    cache.checkOpen();
    this.cache = cache;
    this.node = node;
    this.keys = keys.stream().map(cache.keys::toStore).toList();
    this.fence = fence;
    this.sentAt = node.now();
  }

  public CompletableFuture<@Nullable List<V>> stamp(Supplier<? extends V> newToken) {
    if (isFenced()) {
      return completedFuture(null);
    }
    List<ClaimToken> claims = new ArrayList<>(keys.size());
    List<Class<?>> types = new ArrayList<>(keys.size());
    for (CacheKey<K> key : keys) {
      V token = newToken.get();
      Draft<V> draft = cache.draftOfLoaded(key, token, 0, null, List::of, fence);
      if (draft.isNothing()) {
        return completedFuture(null);
      }
      types.add(token.getClass());
      claims.add(
          new ClaimToken(
              cache.name, key.text(), draft.body(), draft.life(), draft.keptFor(), false));
    }
    var slots = keys.stream().map(key -> cache.l1.reserve(key.instance())).toList();
    TokenStore tokens = new TokenStore(node.l2(), node.feed());
    return tokens
        .claim(claims, (index, reply) -> read(index, reply, types.get(index)), cache.steps)
        .thenCompose(
            replies ->
                replies.stream().allMatch(Reply::isDone)
                    ? tokens.catchUpTo(replies)
                    : completedFuture(false))
        .<@Nullable List<V>>thenApply(caughtUp -> caughtUp && !isFenced() ? install(slots) : null)
        .whenComplete((stamps, failure) -> slots.forEach(slot -> slot.release()));
  }

  private boolean isFenced() {
    return keys.stream()
        .anyMatch(key -> node.recentChanges().mayHaveChanged(cache.name, key.text(), fence));
  }

  /** Returns whether the reply holds a token. */
  private boolean read(int index, Reply reply, Class<?> type) {
    Decoded<V> decoded = cache.values.read(keys.get(index), reply, sentAt);
    if (decoded == null || !type.isInstance(decoded.value())) {
      return false;
    }
    found.put(index, decoded);
    return true;
  }

  /** L1 may hold an older token that Redis has evicted, which would fail what is stamped now. */
  private List<V> install(List<LocalTier<K, V>.Slot> slots) {
    List<V> tokens = new ArrayList<>(slots.size());
    for (int i = 0; i < slots.size(); i++) {
      Decoded<V> token = requireNonNull(found.get(i));
      slots.get(i).install(token.entry());
      tokens.add(requireNonNull(token.value()));
    }
    return tokens;
  }
}
