package io.tieredcache.jcache.internal.compat;

import io.tieredcache.adapter.Messages;
import io.tieredcache.jcache.internal.spec.Specification;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What a manager does differently once {@code hibernate-jcache} keeps its regions there. Entries
 * are recognized by their classes' names, since the application may use the manager for other
 * caches.
 *
 * <p>Hibernate puts what it has loaded, so a put that fails would fail a plain read. And regions
 * have names that many applications use, so in the default namespace each entry says whose it is.
 */
public final class HibernateRoute {
  static final String LOCK_CLASS =
      "org.hibernate.cache.spi.support.AbstractReadWriteAccess$SoftLockImpl";
  static final String QUERY_KEY_CLASS = "org.hibernate.cache.spi.QueryKey";

  /** An entry of one mapping and database. Its name and components are a stored format. */
  public record Owned(long application, Object value) {}

  private final boolean hasRedis;
  private final boolean hasDefaultNamespace;
  private final Set<String> warnedCaches = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean warnedOfRaces = new AtomicBoolean();
  private volatile boolean inUse;
  private volatile boolean updatesByPut;
  private volatile @Nullable Long application;

  public HibernateRoute(boolean hasRedis, boolean hasDefaultNamespace) {
    this.hasRedis = hasRedis;
    this.hasDefaultNamespace = hasDefaultNamespace;
  }

  /**
   * Notes that a session factory keeps its regions in the manager.
   *
   * @param identity identifies its mapping and database
   * @param transactional whether an entity has the access type that updates by a plain put
   */
  synchronized void start(LongSupplier identity, boolean transactional) {
    if (!inUse && hasRedis && hasDefaultNamespace) {
      application = identity.getAsLong();
    }
    warnOfRaces();
    updatesByPut = updatesByPut || transactional;
    inUse = true;
  }

  private void warnOfRaces() {
    if (hasRedis && !warnedOfRaces.getAndSet(true)) {
      Specification.log.warn(
          "Hibernate's second-level cache runs through JCache, whose locks hold within one JVM only."
              + " With several nodes, concurrent writes can leave an old row cached. Add"
              + " io.tieredcache:tiered-cache-hibernate and set"
              + " hibernate.cache.region.factory_class=tiered, which is right in a cluster");
    }
  }

  /** Hibernate takes a missing timestamp for "never written", so none may wait or be dropped. */
  public static boolean holdsTimestamps(String cache) {
    return cache.endsWith("default-update-timestamps-region");
  }

  private static boolean isHibernates(Object keyOrValue) {
    return keyOrValue.getClass().getName().startsWith("org.hibernate.cache.");
  }

  /** Locks and timestamps are no data. They stay shared, or old data would pass for current. */
  private static boolean isData(Object key, Object value) {
    return (isHibernates(key) || isHibernates(value))
        && !value.getClass().getName().equals(LOCK_CLASS);
  }

  public Object toStored(Object key, Object value) {
    if (!inUse && isHibernates(key)) {
      warnOfRaces(); // On the module path, Hibernate does not find the integrator.
    }
    Long owner = application;
    return owner != null && isData(key, value) ? new Owned(owner, value) : value;
  }

  /** Returns null for another application's entry. */
  public @Nullable Object valueOf(Owned entry) {
    return Objects.equals(application, entry.application()) ? entry.value() : null;
  }

  /** Returns whether a put that Redis did not take can only have been meant to save a load. */
  public boolean mayBeLost(Object key, Object value) {
    return isData(key, value)
        && ((inUse && !updatesByPut) || key.getClass().getName().equals(QUERY_KEY_CLASS));
  }

  /** Throws the codec's refusal, unless the entry is Hibernate's and the call can do without it. */
  public void rethrowUnlessUncached(
      String cache, Object key, @Nullable Object value, RuntimeException refusal) {
    if (value == null ? !isHibernates(key) : !isData(key, value)) {
      throw refusal;
    }
    if (warnedCaches.add(cache)) {
      Specification.log.warn(
          "Some data cannot be cached in region {}, and is read from the database instead. The"
              + " region factory of tiered-cache-hibernate caches more, such as native queries. {}",
          Messages.quote(cache),
          refusal.getMessage());
    }
  }
}
