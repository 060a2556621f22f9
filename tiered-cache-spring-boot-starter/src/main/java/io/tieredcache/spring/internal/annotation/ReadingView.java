package io.tieredcache.spring.internal.annotation;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.spring.internal.cache.Miss;
import io.tieredcache.spring.internal.cache.SpringCache;
import io.tieredcache.spring.internal.transaction.Transaction;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;

/** A cache as {@code @Cacheable} sees it. Its put is a fill, fenced from its miss. */
final class ReadingView extends SpringCache {
  private final AnnotationCall annotation;

  /** A wrapper in front of this view may alter keys and values, so it checks the values' type. */
  private final @Nullable WrappedCache wrapper;

  // Set before Spring gets the lookup's future, so visible to whoever completes the method's.
  private @Nullable Miss miss;
  private boolean waitsForFill;

  ReadingView(SpringCache cache, AnnotationCall annotation, @Nullable WrappedCache wrapper) {
    super(cache);
    this.annotation = annotation;
    this.wrapper = wrapper;
  }

  private boolean accepts(@Nullable Object value) {
    return wrapper == null ? annotation.method.canReturn(value) : !wrapper.foundOtherType();
  }

  /** Returns the subscriber's transaction, once there is a subscriber. */
  private @Nullable Transaction subscribersTransaction() {
    ReactiveCall reactive = annotation.reactive;
    return reactive != null && reactive.firstSubscription.isDone()
        ? reactive.firstSubscription.join().transaction()
        : null;
  }

  @Override
  protected @Nullable Object hit(Object key) {
    Object hit = annotation.reactive == null ? super.hit(key) : hit(key, subscribersTransaction());
    return hit != null && accepts(hit) ? hit : null;
  }

  @Override
  protected @Nullable Miss miss(Object key) {
    miss = miss(key, subscribersTransaction(), annotation.method, annotation.tags, this::accepts);
    if (miss != null && annotation.firstToMiss == null) {
      annotation.firstToMiss = this;
    }
    return miss;
  }

  @Override
  protected @Nullable ValueWrapper lookUp(@Nullable Miss missed) {
    waitsForFill = annotation.reactive == null;
    noteInCall(missed);
    return super.lookUp(missed);
  }

  @Override
  protected @Nullable CompletableFuture<?> lookUpAsync(@Nullable Miss missed) {
    noteInCall(missed);
    return super.lookUpAsync(missed);
  }

  private void noteInCall(@Nullable Miss missed) {
    if (missed != null && annotation.call != null) {
      annotation.call.noteMiss(missed);
    }
  }

  /**
   * Waits for the subscriber, if any. A worker then handles a miss, since in a transaction it
   * blocks.
   */
  @Override
  protected @Nullable CompletableFuture<?> readAsync(
      Object key,
      UnaryOperator<Object> onHit,
      Function<@Nullable Miss, @Nullable CompletableFuture<?>> onMiss) {
    if (annotation.reactive == null) {
      return super.readAsync(key, onHit, onMiss);
    }
    Executor worker = workers.forOneTask();
    return annotation.reactive.firstSubscription.thenCompose(
        scope -> {
          Object hit = hit(key);
          if (hit != null) {
            return completedFuture(onHit.apply(hit));
          }
          return CompletableFuture.supplyAsync(() -> onMiss.apply(miss(key)), worker)
              .thenCompose(
                  read -> read == null ? completedFuture(null) : read.thenApply(found -> found));
        });
  }

  @Override
  protected void putValue(Object key, @Nullable Object value) {
    Miss missed = missFor(key);
    if (missed == null || (annotation.hasHiddenSubscriber() && fences.reactive.isAnyOpen())) {
      return;
    }
    CompletableFuture<?> fill = missed.fill(value);
    if (waitsForFill) {
      fill.join();
    }
  }

  /**
   * A wrapper may put another key than it read, and Spring reads only the first cache of an
   * asynchronous method. The first miss came before the method all the same, so its fence holds for
   * them.
   */
  private @Nullable Miss missFor(Object key) {
    if (miss != null && wrapper == null) {
      return miss;
    }
    ReadingView first = miss != null ? this : annotation.firstToMiss;
    return first != null && first.miss != null && first.fences == fences
        ? first.miss.movedTo(store, key)
        : null;
  }
}
