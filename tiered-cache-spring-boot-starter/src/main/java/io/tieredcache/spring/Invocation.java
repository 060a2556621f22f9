package io.tieredcache.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.StoreException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.cache.support.SimpleValueWrapper;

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
  static Collection<? extends Cache> wrap(
      Collection<? extends Cache> caches, Object operation, @Nullable ReactiveCall call) {
    if (call == null && operation instanceof CacheableOperation cacheable && cacheable.isSync()) {
      return caches;
    }
    List<Cache> wrapped = new ArrayList<>(caches.size());
    for (Cache cache : caches) {
      if (cache instanceof SpringCache ours) {
        if (call != null) {
          call.uses(ours);
        }
        if (operation instanceof CacheableOperation) {
          wrapped.add(call == null ? new Reading(ours) : new ReactiveReading(ours, call));
        } else {
          wrapped.add(new Changing(ours, wrapped, call));
        }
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
   * For {@code @Cacheable} on a reactive method, whose key is looked up once it has a subscriber.
   */
  private static final class ReactiveReading extends Invocation {
    private final ReactiveCall call;
    private @Nullable Miss miss;

    ReactiveReading(SpringCache cache, ReactiveCall call) {
      super(cache);
      this.call = call;
    }

    @Override
    public CompletableFuture<?> retrieve(Object key) {
      return lookUp(
          key,
          SimpleValueWrapper::new,
          missed -> {
            miss = missed;
            CompletableFuture<?> found = cache.lookUpAsync(missed);
            return found != null ? found : completedFuture(null);
          });
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> method) {
      return (CompletableFuture<T>)
          lookUp(key, hit -> hit, missed -> cache.syncLoads.retrieve(missed, method));
    }

    /** A miss goes on with the caller's context, on a worker, since in a transaction it blocks. */
    private CompletableFuture<?> lookUp(
        Object key, UnaryOperator<Object> onHit, Function<Miss, CompletableFuture<?>> onMiss) {
      Executor worker = cache.workers.forOneTask();
      return call.firstSubscription()
          .thenCompose(
              scope -> {
                Object hit = cache.hit(key, scope.transaction());
                return hit != null
                    ? completedFuture(onHit.apply(hit))
                    : completedFuture(key)
                        .thenComposeAsync(
                            missed ->
                                onMiss
                                    .apply(missIn(scope, missed))
                                    .<Object>thenApply(found -> found),
                            worker);
              });
    }

    private Miss missIn(Scope scope, Object key) {
      Transaction transaction = scope.transaction();
      return transaction == null
          ? cache.miss(key)
          : new Miss(cache, cache.access.copyOfKey(key), transaction.fence, true, transaction);
    }

    @Override
    public void put(Object key, @Nullable Object value) {
      if (miss != null) {
        var unused = miss.fill(value);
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
    private final @Nullable ReactiveCall call;
    private final Scope start;
    private final long fence;

    Changing(SpringCache cache, List<Cache> ofAnnotation, @Nullable ReactiveCall call) {
      super(cache);
      this.call = call;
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

    @Override
    public boolean evictIfPresent(Object key) {
      repeatForSubscribers(held -> held.evict(key));
      return super.evictIfPresent(key);
    }

    @Override
    public boolean invalidate() {
      repeatForSubscribers(Deferred::clear);
      return super.invalidate();
    }

    private void repeatForSubscribers(Consumer<Deferred> afterCommit) {
      if (call != null) {
        call.onSubscribing(
            scope -> {
              var unused = scope.defer(cache, afterCommit);
            });
      }
    }

    private void change(
        Consumer<Deferred> afterCommit, Consumer<Changing> now, Consumer<Changing> evictNow) {
      List<Scope> scopes = scopes();
      if (scopes.size() == 1) {
        Scope scope = scopes.get(0);
        if (!scope.defer(cache, afterCommit)) {
          changeNow(scope.transaction() == null ? now : evictNow); // It may have rolled back.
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

    /** Returns the different scopes in which the method began and ended. */
    private List<Scope> scopes() {
      List<Scope> reactive = call == null ? null : call.transactionalScopes();
      if (reactive == null) {
        Scope end = Scope.of(cache.snapshots.transaction());
        return end.equals(start) ? List.of(start) : List.of(start, end);
      }
      return reactive.stream()
          .flatMap(began -> Stream.of(began, Scope.of(began.transaction())))
          .distinct()
          .toList();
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
