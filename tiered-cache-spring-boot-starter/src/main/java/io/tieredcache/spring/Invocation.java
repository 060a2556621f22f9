package io.tieredcache.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.StoreException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheableOperation;

/**
 * A cache as one annotation of one method call sees it. Spring keeps this object from before the
 * method until its result is there, so what it remembers needs no thread-local, and nothing is left
 * behind if the method throws.
 */
abstract class Invocation implements Cache {
  final SpringCache cache;

  private Invocation(SpringCache cache) {
    this.cache = cache;
  }

  /** Replaces our caches among those that were resolved for an annotation. */
  static Collection<? extends Cache> wrap(Collection<? extends Cache> caches, Object operation) {
    if (operation instanceof CacheableOperation cacheable && cacheable.isSync()) {
      return caches;
    }
    List<Cache> wrapped = new ArrayList<>(caches.size());
    for (Cache cache : caches) {
      if (cache instanceof SpringCache ours) {
        wrapped.add(
            operation instanceof CacheableOperation
                ? new Reading(ours)
                : new Changing(ours, wrapped));
      } else {
        wrapped.add(cache);
      }
    }
    return wrapped;
  }

  /** For {@code @Cacheable}, whose put is a fill. */
  private static final class Reading extends Invocation {
    // Set before Spring gets the lookup's future, so visible to whoever completes the method's.
    private @Nullable Miss miss;
    private boolean blocking;

    Reading(SpringCache cache) {
      super(cache);
    }

    @Override
    public @Nullable ValueWrapper get(Object key) {
      ValueWrapper hit = cache.wrappedHit(key);
      if (hit != null) {
        return hit;
      }
      blocking = true;
      miss = cache.miss(key);
      return cache.lookUp(miss);
    }

    @Override
    public @Nullable CompletableFuture<?> retrieve(Object key) {
      ValueWrapper hit = cache.wrappedHit(key);
      if (hit != null) {
        return completedFuture(hit);
      }
      miss = cache.miss(key);
      blocking = miss.transaction() != null;
      return cache.lookUpAsync(miss);
    }

    /** Spring asks only the first cache of an asynchronous method. The others have no fence. */
    @Override
    public void put(Object key, @Nullable Object value) {
      CompletableFuture<?> fill = miss == null ? null : miss.fill(value);
      if (fill != null && blocking) {
        fill.join();
      }
    }
  }

  /**
   * For {@code @CachePut} and {@code @CacheEvict}. If some of the method ran outside the caller's
   * transaction, on another thread or in a new one, a rollback will not undo that: the key is then
   * evicted at once as well.
   */
  private static final class Changing extends Invocation {
    private final List<Cache> ofAnnotation;
    private final Scope start;
    private final long fence;

    Changing(SpringCache cache, List<Cache> ofAnnotation) {
      super(cache);
      this.ofAnnotation = ofAnnotation;
      start = Scope.of(cache.snapshots.transaction());
      fence = cache.snapshots.fence();
    }

    @Override
    public void put(Object key, @Nullable Object value) {
      change(
          held -> held.put(key, value),
          target -> target.cache.putUnlessOvertaken(key, value, target.fence),
          target -> target.cache.tiered.invalidate(key));
    }

    @Override
    public void evict(Object key) {
      Consumer<Changing> evict = target -> target.cache.tiered.invalidate(key);
      change(held -> held.evict(key), evict, evict);
    }

    @Override
    public void clear() {
      Consumer<Changing> clear = target -> target.cache.tiered.clear();
      change(Deferred::clear, clear, clear);
    }

    private void change(
        Consumer<Deferred> afterCommit, Consumer<Changing> now, Consumer<Changing> evictNow) {
      List<Scope> scopes = scopes().distinct().toList();
      if (scopes.size() == 1) {
        if (!scopes.get(0).defer(cache, afterCommit)) {
          changeNow(now);
        }
        return;
      }
      try {
        for (Scope scope : scopes) {
          var unused = scope.defer(cache, afterCommit);
        }
      } finally {
        changeNow(evictNow);
      }
    }

    private Stream<Scope> scopes() {
      return Stream.of(start, Scope.of(cache.snapshots.transaction()));
    }

    /** Where no {@link Call} holds a failure back, Spring will not go on to the next cache. */
    private void changeNow(Consumer<Changing> change) {
      try {
        change.accept(this);
      } catch (StoreException e) {
        int next = ofAnnotation.indexOf(this) + 1;
        if (next < ofAnnotation.size() && ofAnnotation.get(next) instanceof Changing later) {
          later.changeNow(change);
        }
        throw e;
      }
    }
  }

  @Override
  public String getName() {
    return cache.getName();
  }

  @Override
  public Object getNativeCache() {
    return cache.getNativeCache();
  }

  @Override
  public @Nullable ValueWrapper get(Object key) {
    return cache.get(key);
  }

  @Override
  public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
    return cache.get(key, type);
  }

  @Override
  public <T> @Nullable T get(Object key, Callable<T> method) {
    return cache.get(key, method);
  }

  @Override
  public void evict(Object key) {
    cache.evict(key);
  }

  @Override
  public boolean evictIfPresent(Object key) {
    return cache.evictIfPresent(key);
  }

  @Override
  public void clear() {
    cache.clear();
  }

  @Override
  public boolean invalidate() {
    return cache.invalidate();
  }

  @Override
  public String toString() {
    return cache.toString();
  }
}
