package io.tieredcache.spring.internal.annotation;

import io.tieredcache.StoreException;
import io.tieredcache.adapter.TransactionAccess.PutOption;
import io.tieredcache.spring.internal.cache.SpringCache;
import io.tieredcache.spring.internal.transaction.Change;
import io.tieredcache.spring.internal.transaction.Scope;
import io.tieredcache.spring.internal.transaction.Snapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A cache as {@code @CachePut} and {@code @CacheEvict} see it. If some of the method ran outside
 * the caller's transaction, on another thread or in a new one, a rollback will not undo that: the
 * key is then evicted at once as well.
 */
final class ChangingView extends SpringCache {
  private final AnnotationCall annotation;
  private final Snapshot start;

  ChangingView(SpringCache cache, AnnotationCall annotation, Snapshot start) {
    super(cache);
    this.annotation = annotation;
    this.start = start;
  }

  @Override
  protected void change(Change change) {
    try {
      changeIn(scopes(), withTags(change));
    } catch (StoreException e) {
      if (annotation.call != null) {
        annotation.call.handleFailedChange(handler -> report(change, e, handler));
        return;
      }
      // Without a proxy the failure cannot be held back, and Spring will skip the next cache.
      if (annotation.after(this) instanceof ChangingView next) {
        Optional.ofNullable(change.key()).ifPresentOrElse(next::evict, next::clear);
      }
      throw e;
    }
  }

  private Change withTags(Change change) {
    if (!change.isPut() || annotation.tags == null) {
      return change;
    }
    Set<String> tags = annotation.tags.tryApply(change.value());
    return tags == null
        ? change.asEviction()
        : new Change(change.key(), true, change.value(), tags);
  }

  private void changeIn(List<Scope> scopes, Change change) {
    if (scopes.size() != 1) {
      try {
        scopes.forEach(scope -> scope.defer(store, change));
      } finally {
        store.applyUnfenced(change.asEviction());
      }
    } else if (scopes.get(0).transaction() == null) {
      store.apply(change, start.fence());
    } else if (!scopes.get(0).defer(store, change, putOptions())) {
      store.applyUnfenced(
          change.asEviction()); // The transaction is over, and may have rolled back.
    }
  }

  /** A flush may yet raise an entity's version, and the flushed state is the one to store. */
  private PutOption[] putOptions() {
    return annotation.call != null && annotation.call.commitsNext
        ? new PutOption[] {PutOption.ALTERED_BY_COMMIT_ONLY}
        : new PutOption[0];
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
    Scope end = Scope.of(fences.transaction());
    if (!end.equals(start.scope())) {
      scopes.add(end);
    }
    if (annotation.hasHiddenSubscriber()) {
      scopes.addAll(fences.reactive.openScopes());
    }
    return scopes;
  }

  @Override
  protected void changeAtOnce(Change change) {
    if (annotation.reactive != null) {
      annotation.reactive.onSubscribing(scope -> scope.defer(store, change));
    } else if (annotation.hasHiddenSubscriber()) {
      fences.reactive.openScopes().forEach(scope -> scope.defer(store, change));
    }
    super.changeAtOnce(change);
  }
}
