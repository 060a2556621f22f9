package io.tieredcache.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.support.SimpleValueWrapper;

/** A cache as {@code @Cacheable} sees it. Its put is a fill, fenced from its miss. */
final class ReadingView extends CacheView {
  private final AnnotationCall annotation;

  /** A wrapper in front of this view may alter keys and values, so it checks the values' type. */
  private final @Nullable WrappedCache wrapper;

  // Set before Spring gets the lookup's future, so visible to whoever completes the method's.
  private @Nullable Miss miss;
  private boolean blocking;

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
    return reactive != null && reactive.firstSubscription().isDone()
        ? reactive.firstSubscription().join().transaction()
        : null;
  }

  @Override
  @Nullable Object hit(Object key) {
    Object hit = annotation.reactive == null ? cache.hit(key) : hitForSubscriber(key);
    return hit != null && accepts(hit) ? hit : null;
  }

  private @Nullable Object hitForSubscriber(Object key) {
    return cache.hit(key, subscribersTransaction());
  }

  @Override
  @Nullable Miss miss(Object key) {
    Object own = cache.keys.copyOf(key);
    if (own == null) {
      return null;
    }
    cache.allowReading(annotation.method);
    Snapshot snapshot = cache.snapshots.current(subscribersTransaction());
    miss = new Miss(cache, own, snapshot, annotation.method, this::accepts);
    if (annotation.firstMiss == null) {
      annotation.firstMiss = miss;
    }
    return miss;
  }

  @Override
  @Nullable ValueWrapper lookUp(Object key) {
    blocking = annotation.reactive == null;
    Miss missed = miss(key);
    return missed == null ? null : cache.lookUp(reported(missed));
  }

  @Override
  @Nullable CompletableFuture<?> lookUpAsync(@Nullable Miss missed) {
    if (missed == null) {
      return null;
    }
    blocking = annotation.reactive == null && missed.transaction() != null;
    return cache.lookUpAsync(reported(missed));
  }

  private Miss reported(Miss missed) {
    if (annotation.call != null) {
      annotation.call.noteMiss(missed);
    }
    return missed;
  }

  @Override
  public @Nullable CompletableFuture<?> retrieve(Object key) {
    if (annotation.reactive == null) {
      return super.retrieve(key);
    }
    return onceSubscribed(
        annotation.reactive,
        key,
        SimpleValueWrapper::new,
        missed -> {
          CompletableFuture<?> found = lookUpAsync(missed);
          return found != null ? found : completedFuture(null);
        });
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> method) {
    if (annotation.reactive == null) {
      return super.retrieve(key, method);
    }
    return (CompletableFuture<T>)
        onceSubscribed(
            annotation.reactive,
            key,
            hit -> hit,
            missed -> cache.syncLoads.retrieve(missed, method));
  }

  /** A miss goes on with the caller's context, on a worker, since in a transaction it blocks. */
  private CompletableFuture<?> onceSubscribed(
      ReactiveCall call,
      Object key,
      UnaryOperator<Object> onHit,
      Function<@Nullable Miss, CompletableFuture<?>> onMiss) {
    Executor worker = cache.workers.forOneTask();
    return call.firstSubscription()
        .thenCompose(
            scope -> {
              Object hit = hit(key);
              return hit != null
                  ? completedFuture(onHit.apply(hit))
                  : completedFuture(key)
                      .thenComposeAsync(
                          missed -> onMiss.apply(miss(missed)).<Object>thenApply(found -> found),
                          worker);
            });
  }

  @Override
  public void put(Object key, @Nullable Object value) {
    Miss missed = miss != null && wrapper == null ? miss : missFor(key);
    if (missed == null
        || (annotation.hasHiddenSubscriber() && cache.snapshots.reactive.isAnyOpen())) {
      return;
    }
    CompletableFuture<?> fill = missed.fill(withoutMarker(value));
    if (blocking) {
      fill.join();
    }
  }

  /**
   * Spring asks only the first cache of an asynchronous method, and a wrapper may put another key
   * than it read. The first miss came before the method all the same, so its fence holds for them.
   */
  private @Nullable Miss missFor(Object key) {
    Miss first = miss != null ? miss : annotation.firstMiss;
    Object own = first == null ? null : cache.keys.copyOf(key);
    return first == null || own == null || first.cache().snapshots != cache.snapshots
        ? null
        : first.movedTo(cache, own);
  }
}
