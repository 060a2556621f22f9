package io.tieredcache.internal.write;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.CallOptions;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Draft;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.spi.Change.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where the changes that read nothing first begin. Each is prepared in full, and is then sent after
 * this node's earlier changes of its keys. The futures may complete on an I/O thread.
 */
public final class WritePath<K, V> {
  private final LocalCache<K, V> cache;
  private final ChangeOrder order;
  private final WriteSender<K, V> sender;

  /** Whether callers may make their next change before the last one has ended. */
  private final boolean async;

  /** Null outside a transaction. */
  private final @Nullable ChangeBuffer<K, V> buffer;

  public WritePath(
      LocalCache<K, V> cache, ChangeOrder order, WriteSender<K, V> sender, boolean async) {
    this(cache, order, sender, async, null);
  }

  private WritePath(
      LocalCache<K, V> cache,
      ChangeOrder order,
      WriteSender<K, V> sender,
      boolean async,
      @Nullable ChangeBuffer<K, V> buffer) {
    this.cache = cache;
    this.order = order;
    this.sender = sender;
    this.async = async;
    this.buffer = buffer;
  }

  /** Returns a path whose changes a transaction holds back. */
  public WritePath<K, V> within(ChangeBuffer<K, V> transaction) {
    return new WritePath<>(cache, order, sender, async, transaction);
  }

  /** The options are made here, so that a put with invalid ones still invalidates its key. */
  public CompletableFuture<Void> put(K key, V value, Supplier<CallOptions> options) {
    Write<K, V> write;
    try {
      write = preparePut(key, value, requireNonNull(options.get(), "options"));
    } catch (RuntimeException e) {
      return invalidateAndFail(Collections.singleton(key), e);
    }
    return submit(List.of(write));
  }

  public CompletableFuture<Void> putAll(Map<? extends K, ? extends V> entries) {
    List<Write<K, V>> prepared = new ArrayList<>(entries.size());
    try {
      entries.forEach((key, value) -> prepared.add(preparePut(key, value, CallOptions.defaults())));
    } catch (RuntimeException e) {
      return invalidateAndFail(entries.keySet(), e);
    }
    return submit(prepared);
  }

  private Write<K, V> preparePut(K key, V value, CallOptions options) {
    requireNonNull(value, "value");
    CacheKey<K> mapped = cache.keys.toStore(key);
    Draft<V> draft =
        cache.draft(mapped, value, options.lifetime().orElse(null), options.tags(), null);
    return Write.storing(
        cache, mapped, draft, Condition.NONE, draft.isNothing() ? Kind.INVALIDATE : Kind.PUT);
  }

  /** The origin already has the values that were refused, so the old ones must still go. */
  private CompletableFuture<Void> invalidateAndFail(
      Iterable<? extends K> refused, RuntimeException refusal) {
    return Futures.failAfter(
        submit(prepareEach(refused, this::invalidating, noText -> {})), refusal);
  }

  public CompletableFuture<Void> invalidate(Iterable<? extends K> changed) {
    return changeEach(changed, this::invalidating);
  }

  private Write<K, V> invalidating(CacheKey<K> key) {
    return Write.invalidating(cache, key);
  }

  public CompletableFuture<Void> expire(K key) {
    return expireAll(List.of(key));
  }

  public CompletableFuture<Void> expireAll(Iterable<? extends K> keys) {
    return changeEach(keys, mapped -> Write.expiring(cache, mapped));
  }

  @CanIgnoreReturnValue
  public CompletableFuture<Void> clear() {
    return submit(null, List.of(Write.invalidating(cache, null)));
  }

  /** Takes or gives up a lock on the keys, or with null on the whole cache. */
  public CompletableFuture<Void> changeLock(
      Kind kind, @Nullable Iterable<? extends K> locked, long owner, long holdMillis) {
    return locked == null
        ? submit(null, List.of(Write.changing(cache, null, kind, owner, holdMillis)))
        : changeEach(locked, key -> Write.changing(cache, key, kind, owner, holdMillis));
  }

  /** Locks as {@link #changeLock} does, but the bus may stand in for L2 only for a whole cache. */
  public CompletableFuture<Void> lockInL2(
      @Nullable Iterable<? extends K> locked, long owner, long holdMillis) {
    if (locked == null) {
      return changeLock(Kind.LOCK, null, owner, holdMillis);
    }
    return changeEach(
        locked,
        key -> {
          Write<K, V> lock = Write.changing(cache, key, Kind.LOCK, owner, holdMillis);
          lock.needsL2 = true;
          return lock;
        });
  }

  /**
   * Completes once this node's earlier changes of the keys, or with null of all keys, have ended.
   */
  public CompletableFuture<Void> awaitTurn(@Nullable List<K> keys) {
    return order.startBlocking(
        keys == null ? null : Lists.transform(keys, cache.keys::textOf),
        cache.steps,
        Futures::done);
  }

  /**
   * Like {@link #changeLock}, for an owner that has had its turn. This waits for no other change,
   * since an update may be waiting for the owner's locks.
   */
  public CompletableFuture<Void> changeLockAtOnce(
      Kind kind, @Nullable Iterable<? extends K> locked, long owner, long holdMillis) {
    return sender.changeNow(
        locked == null
            ? List.of(Write.changing(cache, null, kind, owner, holdMillis))
            : prepareEach(
                locked, key -> Write.changing(cache, key, kind, owner, holdMillis), noText -> {}));
  }

  /** A key without a text fails the call, but only after all other keys have been changed. */
  private CompletableFuture<Void> changeEach(
      Iterable<? extends K> changed, Function<CacheKey<K>, Write<K, V>> change) {
    List<RuntimeException> refusals = new ArrayList<>(0);
    CompletableFuture<Void> done = submit(prepareEach(changed, change, refusals::add));
    return refusals.isEmpty() ? done : Futures.failAfter(done, refusals.get(0));
  }

  private List<Write<K, V>> prepareEach(
      Iterable<? extends K> changed,
      Function<CacheKey<K>, Write<K, V>> change,
      Consumer<RuntimeException> onRefusal) {
    List<Write<K, V>> prepared = new ArrayList<>();
    for (K key : changed) {
      try {
        prepared.add(change.apply(cache.keys.of(key)));
      } catch (RuntimeException e) {
        onRefusal.accept(e);
      }
    }
    return prepared;
  }

  private CompletableFuture<Void> submit(List<Write<K, V>> prepared) {
    return prepared.isEmpty() ? Futures.done() : submit(textsOf(prepared), prepared);
  }

  /**
   * Sends writes in their turn. The next change waits for L2's reply, but not for the bus.
   *
   * @param texts the keys, or null for the whole cache
   */
  private CompletableFuture<Void> submit(@Nullable List<String> texts, List<Write<K, V>> prepared) {
    cache.checkOpen();
    CompletableFuture<Void> held = buffer == null ? null : buffer.hold(prepared);
    if (held != null) {
      return held;
    }
    Supplier<CompletableFuture<WriteSender.Sent>> send = () -> sender.sendChanges(prepared);
    // A change that finds no room to wait is dropped. A clear behind the waiting ones then removes
    // whatever it should have replaced.
    Runnable onOverflow = texts == null ? () -> {} : this::clear;
    return (async
            ? order.startAsync(texts, cache.steps, send, onOverflow)
            : order.startBlocking(texts, cache.steps, send))
        .thenCompose(WriteSender.Sent::recorded);
  }

  static <K, V> List<String> textsOf(List<Write<K, V>> writes) {
    return Lists.transform(writes, write -> requireNonNull(write.command.key()));
  }
}
