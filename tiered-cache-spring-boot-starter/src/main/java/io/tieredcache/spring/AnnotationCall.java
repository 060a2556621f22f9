package io.tieredcache.spring;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;

/** One annotation in one call of its method, and its views of the caches that it names. */
final class AnnotationCall {
  final CachedMethod method;

  /** Null without a proxy, as in AspectJ mode. */
  final @Nullable Call call;

  final @Nullable ReactiveCall reactive;

  /** Null if the annotation reads. Those take their fence only on a miss. */
  private final @Nullable Start start;

  private final List<Cache> views = new ArrayList<>(1);

  /** The first miss in any of the caches. */
  volatile @Nullable Miss firstMiss;

  private AnnotationCall(CachedMethod method, @Nullable Call call, @Nullable Start start) {
    this.method = method;
    this.call = call;
    this.reactive = call == null ? null : call.reactive;
    this.start = start;
  }

  /** For {@code @Cacheable}, whose put is a fill. */
  static AnnotationCall reading(CachedMethod method, @Nullable Call call) {
    return new AnnotationCall(method, call, null);
  }

  /** For {@code @CachePut} and {@code @CacheEvict}. */
  static AnnotationCall changing(CachedMethod method, @Nullable Call call, Start start) {
    if (call != null) {
      call.noteChangingAnnotation();
    }
    return new AnnotationCall(method, call, start);
  }

  /** Replaces those of the resolved caches that are ours, or may lead to one of ours. */
  Collection<? extends Cache> viewsOf(Collection<? extends Cache> caches) {
    for (Cache resolved : caches) {
      Cache cache = resolved instanceof SpringCache ? resolved : WrappedCache.unwrap(resolved);
      Cache view = resolved;
      if (cache instanceof SpringCache ours) {
        view = viewOf(ours, null);
      } else if (WrappedCache.mayLeadToOurs(cache)) {
        view = new WrappedCache(resolved, this);
      }
      if (view != resolved && call != null) {
        call.noteOurCache();
      }
      views.add(view);
    }
    return views;
  }

  CacheView viewOf(SpringCache cache, @Nullable WrappedCache behind) {
    return start == null
        ? new ReadingView(cache, this, behind)
        : new ChangingView(cache, this, start.in(cache));
  }

  /** Returns the view that Spring will turn to after this one. */
  @Nullable Cache after(Cache view) {
    int next = views.indexOf(view) + 1;
    return next > 0 && next < views.size() ? views.get(next) : null;
  }

  /** Returns whether the result has a subscriber whose transaction is out of sight. */
  boolean hasHiddenSubscriber() {
    return reactive == null && method.style.hasSubscriber();
  }
}
