package io.tieredcache.spring.internal.annotation;

import io.tieredcache.spring.internal.cache.CachedMethod;
import io.tieredcache.spring.internal.cache.SpringCache;
import io.tieredcache.spring.internal.cache.TagExpression;
import io.tieredcache.spring.internal.transaction.Snapshot;
import io.tieredcache.spring.internal.transaction.TransactionFences;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;

/** One annotation in one call of its method, and its views of the caches that it names. */
public final class AnnotationCall {
  final CachedMethod method;
  final TagExpression.@Nullable Bound tags;

  /** Null without a proxy, as in AspectJ mode. */
  final @Nullable MethodCall call;

  final @Nullable ReactiveCall reactive;

  // Both are null if the annotation reads, since a read takes its snapshot only on a miss.
  private final @Nullable TransactionFences fences;
  private final @Nullable Snapshot start;

  private final List<Cache> views = new ArrayList<>(1);

  volatile @Nullable ReadingView firstToMiss;

  private AnnotationCall(
      CachedMethod method,
      TagExpression.@Nullable Bound tags,
      @Nullable TransactionFences fences,
      @Nullable Snapshot start) {
    this.method = method;
    this.tags = tags;
    this.fences = fences;
    this.start = start;
    this.call = MethodCall.current();
    this.reactive = call == null ? null : call.reactive;
    if (call != null && start != null) {
      call.changesCaches = true;
    }
  }

  /** For {@code @Cacheable}, whose put is a fill. */
  public static AnnotationCall reading(CachedMethod method, TagExpression.@Nullable Bound tags) {
    return new AnnotationCall(method, tags, null, null);
  }

  /** For {@code @CachePut} and {@code @CacheEvict}, with a snapshot from before the method. */
  public static AnnotationCall changing(
      CachedMethod method,
      TagExpression.@Nullable Bound tags,
      TransactionFences fences,
      Snapshot start) {
    return new AnnotationCall(method, tags, fences, start);
  }

  /** Replaces those of the resolved caches that are ours, or may lead to one of ours. */
  public Collection<? extends Cache> viewsOf(Collection<? extends Cache> caches) {
    for (Cache resolved : caches) {
      Cache cache = WrappedCache.withoutTransactionDecorator(resolved);
      Cache view = resolved;
      if (cache instanceof SpringCache ours) {
        view = viewOf(ours, null);
      } else if (WrappedCache.mayLeadToOurs(cache)) {
        view = new WrappedCache(resolved, this);
      }
      if (view != resolved && call != null) {
        call.usesOurCaches = true;
      }
      views.add(view);
    }
    return views;
  }

  /** A cache of another application context has fences and transactions of its own. */
  SpringCache viewOf(SpringCache cache, @Nullable WrappedCache wrapper) {
    return start == null
        ? new ReadingView(cache, this, wrapper)
        : new ChangingView(cache, this, cache.fences == fences ? start : Snapshot.UNKNOWN);
  }

  /** Returns the view that Spring will turn to after this one. */
  @Nullable Cache after(Cache view) {
    int next = views.indexOf(view) + 1;
    return next > 0 && next < views.size() ? views.get(next) : null;
  }

  /** Returns whether the result has a subscriber whose transaction the starter cannot see. */
  boolean hasHiddenSubscriber() {
    return reactive == null && method.style.hasSubscriber();
  }
}
