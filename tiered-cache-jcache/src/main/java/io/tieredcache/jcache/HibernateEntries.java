package io.tieredcache.jcache;

import io.tieredcache.adapter.Messages;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.cache.CacheException;
import org.jspecify.annotations.Nullable;

/**
 * What a manager does differently for the entries of {@code hibernate-jcache}. It goes by the names
 * of their classes, since the application may use the same manager for its own caches.
 *
 * <p>Hibernate puts what it has loaded, so a put that fails would fail a plain read. And regions
 * have names that many applications use, so in the default namespace each entry says whose it is.
 */
final class HibernateEntries {
  /** An entry of one mapping and database. Its name and components are a stored format. */
  record Owned(long application, Object value) {}

  private final OptionalLong application;
  private final boolean updatesInPlace;
  private final Set<String> warnedCaches = ConcurrentHashMap.newKeySet();

  /**
   * Creates the rules.
   *
   * @param application empty if the namespace is the application's own
   * @param updatesInPlace whether an entity has the access type that updates by a plain put
   */
  HibernateEntries(OptionalLong application, boolean updatesInPlace) {
    this.application = application;
    this.updatesInPlace = updatesInPlace;
  }

  /** Returns the rules once a further session factory uses the manager. */
  HibernateEntries alsoServing(boolean updatingInPlace) {
    return new HibernateEntries(application, updatesInPlace || updatingInPlace);
  }

  private static boolean isHibernates(Object keyOrValue) {
    return keyOrValue.getClass().getName().startsWith("org.hibernate.cache.");
  }

  /** Locks and timestamps stay shared: without them, old data would pass for current. */
  private static boolean isData(Object key, Object value) {
    return (isHibernates(key) || isHibernates(value))
        && !value.getClass().getName().endsWith("$SoftLockImpl");
  }

  Object toStored(Object key, Object value) {
    return application.isPresent() && isData(key, value)
        ? new Owned(application.getAsLong(), value)
        : value;
  }

  /** Returns null for another application's entry. */
  static @Nullable Object valueOf(Owned entry, @Nullable HibernateEntries rules) {
    return rules != null && rules.application.equals(OptionalLong.of(entry.application()))
        ? entry.value()
        : null;
  }

  /** Returns whether a put that Redis did not take can only have been meant to save a load. */
  boolean mayBeLost(Object key, Object value, CacheException failure) {
    boolean lost =
        isData(key, value) && (!updatesInPlace || key.getClass().getName().endsWith(".QueryKey"));
    if (lost) {
      Calls.log.debug("An entry of Hibernate's was not cached", failure);
    }
    return lost;
  }

  /**
   * Returns whether the call may go on without the entry that the codecs refuse, and warns once.
   */
  boolean goesUncached(String cache, Object key, @Nullable Object value, RuntimeException refusal) {
    boolean uncached = value == null ? isHibernates(key) : isData(key, value);
    if (uncached && warnedCaches.add(cache)) {
      Calls.log.warn(
          "Some data cannot be cached in region {}, and is read from the database instead. The"
              + " region factory of tiered-cache-hibernate caches more, such as native queries. {}",
          Messages.quote(cache),
          refusal.getMessage());
    }
    return uncached;
  }
}
