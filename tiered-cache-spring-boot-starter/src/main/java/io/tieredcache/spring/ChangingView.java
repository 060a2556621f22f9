package io.tieredcache.spring;

import io.tieredcache.StoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheErrorHandler;

/**
 * A cache as {@code @CachePut} and {@code @CacheEvict} see it. If some of the method ran outside
 * the caller's transaction, on another thread or in a new one, a rollback will not undo that: the
 * key is then evicted at once as well.
 */
final class ChangingView extends CacheView {
  private final AnnotationCall annotation;
  private final Start start;

  ChangingView(SpringCache cache, AnnotationCall annotation, Start start) {
    super(cache);
    this.annotation = annotation;
    this.start = start;
  }

  @Override
  public void put(Object key, @Nullable Object value) {
    Object own = keyToChange(key);
    Object stored = withoutMarker(value);
    if (own != null) {
      attempt(
          () ->
              change(
                  held -> held.put(own, stored),
                  () -> cache.putUnlessOvertaken(own, stored, start.fence()),
                  () -> cache.evictNow(own)),
          (errors, e) -> errors.handleCachePutError(e, cache, key, value),
          next -> next.evict(key));
    }
  }

  @Override
  public void evict(Object key) {
    Object own = keyToChange(key);
    if (own != null) {
      Runnable evict = () -> cache.evictNow(own);
      attempt(
          () -> change(held -> held.evict(own), evict, evict),
          (errors, e) -> errors.handleCacheEvictError(e, cache, key),
          next -> next.evict(key));
    }
  }

  @Override
  public void clear() {
    attempt(
        () -> change(Deferred::clear, cache.tiered::clear, cache.tiered::clear),
        (errors, e) -> errors.handleCacheClearError(e, cache),
        Cache::clear);
  }

  /** Where no {@link Call} holds a failure back, Spring will not go on to the next cache. */
  private void attempt(
      Runnable change,
      BiConsumer<CacheErrorHandler, RuntimeException> handle,
      Consumer<Cache> changeNext) {
    try {
      change.run();
    } catch (StoreException e) {
      if (annotation.call != null) {
        annotation.call.handleFailedChange(errors -> handle.accept(errors, e));
        return;
      }
      if (annotation.after(this) instanceof ChangingView next) {
        changeNext.accept(next);
      }
      throw e;
    }
  }

  private void change(Consumer<Deferred> afterCommit, Runnable now, Runnable evictNow) {
    List<Scope> scopes = scopes();
    if (scopes.size() == 1) {
      Scope scope = scopes.get(0);
      if (!scope.defer(cache, afterCommit)) {
        (scope.transaction() == null ? now : evictNow).run(); // It may have rolled back.
      }
      return;
    }
    try {
      for (Scope scope : scopes) {
        var unused = scope.defer(cache, afterCommit);
      }
    } finally {
      evictNow.run();
    }
  }

  /** Returns the different scopes in which the method began and ended, or may have. */
  private List<Scope> scopes() {
    List<Scope> subscribers =
        annotation.reactive == null ? null : annotation.reactive.transactionalScopes();
    if (subscribers != null) {
      return subscribers.stream()
          .flatMap(began -> Stream.of(began, Scope.of(began.transaction())))
          .distinct()
          .toList();
    }
    List<Scope> scopes = new ArrayList<>(2);
    scopes.add(start.scope());
    Scope end = Scope.of(cache.snapshots.transaction());
    if (!end.equals(start.scope())) {
      scopes.add(end);
    }
    if (annotation.hasHiddenSubscriber()) {
      scopes.addAll(cache.snapshots.reactive.openScopes());
    }
    return scopes;
  }

  @Override
  void repeatAfterCommit(Consumer<Deferred> change) {
    super.repeatAfterCommit(change);
    Consumer<Scope> repeat =
        scope -> {
          var unused = scope.defer(cache, change);
        };
    if (annotation.reactive != null) {
      annotation.reactive.onSubscribing(repeat);
    } else if (annotation.hasHiddenSubscriber()) {
      cache.snapshots.reactive.openScopes().forEach(repeat);
    }
  }
}
