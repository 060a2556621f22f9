package io.tieredcache.jcache.internal.entry;

import com.google.common.collect.Comparators;
import io.tieredcache.CacheBuilder;
import io.tieredcache.adapter.Update;
import io.tieredcache.jcache.internal.spec.Specification;
import java.time.Duration;
import java.util.function.Supplier;
import javax.cache.expiry.AccessedExpiryPolicy;
import javax.cache.expiry.CreatedExpiryPolicy;
import javax.cache.expiry.EternalExpiryPolicy;
import javax.cache.expiry.ExpiryPolicy;
import javax.cache.expiry.ModifiedExpiryPolicy;
import javax.cache.expiry.TouchedExpiryPolicy;
import org.jspecify.annotations.Nullable;

/**
 * An expiry policy, as lifetimes for the engine. The specification's own policies are constants,
 * which become the cache's time to live; any other is asked each time.
 */
public final class Expiry {
  /** Whether a put need not know if it creates or updates. */
  final boolean ignoresOldValue;

  final boolean mayChangeOnAccess;

  private final ExpiryPolicy policy;
  private final boolean constant;

  public Expiry(ExpiryPolicy policy) {
    this.policy = policy;
    boolean eternal = policy instanceof EternalExpiryPolicy;
    boolean modified = policy instanceof ModifiedExpiryPolicy;
    boolean created = policy instanceof CreatedExpiryPolicy;
    boolean touched = policy instanceof TouchedExpiryPolicy;
    constant =
        (eternal || modified || created || touched || policy instanceof AccessedExpiryPolicy)
            && !forCreation().isZero();
    ignoresOldValue = constant && (eternal || modified || touched);
    mayChangeOnAccess = !(eternal || modified || created);
  }

  /** The default policy leaves the time to live to the settings. */
  public void applyTo(CacheBuilder<?, ?> builder) {
    if (!constant) {
      builder.timeToLive((key, value) -> forCreation());
    } else if (!(policy instanceof EternalExpiryPolicy)) {
      builder.timeToLive(forCreation());
    }
  }

  /** Returns the given put or fill of a missing entry, unless that would expire at once. */
  <V> Update<V> onCreation(Update<V> update) {
    if (constant) {
      return update;
    }
    Duration life = forCreation();
    return life.isZero() ? Update.keep() : update.livingFor(life);
  }

  <V> Update<V> onUpdate(V value) {
    if (ignoresOldValue) {
      return Update.put(value);
    }
    Duration life = ask(policy::getExpiryForUpdate);
    return life == null ? Update.amend(value) : Update.put(value).livingFor(life);
  }

  /** Returns null if an access leaves the deadline as it is. */
  @Nullable Duration forAccess() {
    return mayChangeOnAccess ? ask(policy::getExpiryForAccess) : null;
  }

  /** Without an answer it is safer not to cache than to cache for ever. */
  private Duration forCreation() {
    Duration life = ask(policy::getExpiryForCreation);
    return life == null ? Duration.ZERO : life;
  }

  private static @Nullable Duration ask(Supplier<javax.cache.expiry.@Nullable Duration> question) {
    javax.cache.expiry.Duration answer;
    try {
      answer = question.get();
    } catch (RuntimeException e) {
      Specification.log.warn("An expiry policy threw", e);
      return null;
    }
    if (answer == null) {
      return null;
    }
    if (answer.isEternal()) {
      return Update.FOREVER;
    }
    long millis = answer.getTimeUnit().toMillis(answer.getDurationAmount());
    return Comparators.min(Duration.ofMillis(millis), Update.FOREVER);
  }

  public void close() {
    Specification.close(policy);
  }
}
