package io.tieredcache.hibernate;

import io.tieredcache.TieredCacheException;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.hibernate.internal.PersistenceUnitCache;
import io.tieredcache.hibernate.internal.compat.Compatibility;
import io.tieredcache.hibernate.internal.transaction.QueryTracker;
import io.tieredcache.hibernate.internal.transaction.SessionState;
import java.util.Map;
import org.hibernate.boot.spi.SessionFactoryOptions;
import org.hibernate.cache.CacheException;
import org.hibernate.cache.cfg.spi.DomainDataRegionBuildingContext;
import org.hibernate.cache.cfg.spi.DomainDataRegionConfig;
import org.hibernate.cache.spi.CacheTransactionSynchronization;
import org.hibernate.cache.spi.DomainDataRegion;
import org.hibernate.cache.spi.QueryResultsRegion;
import org.hibernate.cache.spi.RegionFactory;
import org.hibernate.cache.spi.TimestampsRegion;
import org.hibernate.cache.spi.access.AccessType;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.jspecify.annotations.Nullable;

/**
 * Hibernate's second-level cache, for many JVMs: a hit is never older than the start of its
 * transaction, on any node, and uncommitted data is never cached. Two properties turn it on:
 *
 * <pre>
 * hibernate.cache.region.factory_class=tiered
 * tieredcache.redis=redis://localhost:6379
 * </pre>
 *
 * <p>An instance serves one session factory at a time.
 */
public final class TieredRegionFactory implements RegionFactory {
  /** The value of {@code hibernate.cache.region.factory_class} that selects this factory. */
  public static final String SHORT_NAME = "tiered";

  /** The property that may hold a {@link TieredCacheManager} to use, which is then left open. */
  public static final String MANAGER = PersistenceUnitCache.MANAGER;

  /** The property that may hold the {@link io.tieredcache.config.Settings} to use. */
  public static final String SETTINGS = PersistenceUnitCache.SETTINGS;

  private static final long serialVersionUID = 1;

  private transient volatile @Nullable PersistenceUnitCache unit;

  /** Creates a factory, which Hibernate then starts. */
  public TieredRegionFactory() {}

  /**
   * Returns the manager of the regions' caches, for its health and statistics.
   *
   * @throws IllegalStateException if Hibernate has not started this factory, or has stopped it
   */
  public TieredCacheManager manager() {
    return unit().manager;
  }

  private PersistenceUnitCache unit() {
    PersistenceUnitCache started = unit;
    if (started == null) {
      throw new IllegalStateException("The tiered region factory is not running");
    }
    return started;
  }

  @Override
  public synchronized void start(SessionFactoryOptions options, Map<String, Object> properties) {
    Compatibility.check();
    if (unit != null) {
      throw new CacheException(
          "The tiered region factory already serves a session factory; give each its own service"
              + " registry");
    }
    try {
      unit = new PersistenceUnitCache(this, new StoredForms(), options, properties);
    } catch (IllegalArgumentException | TieredCacheException e) {
      throw new CacheException("The tiered region factory cannot start: " + e.getMessage(), e);
    }
  }

  @Override
  public synchronized void stop() {
    PersistenceUnitCache stopped = unit;
    unit = null;
    if (stopped != null) {
      stopped.close();
    }
  }

  @Override
  public boolean isMinimalPutsEnabledByDefault() {
    return false;
  }

  @Override
  public AccessType getDefaultAccessType() {
    return AccessType.READ_WRITE;
  }

  @Override
  public String qualify(String regionName) {
    return unit().qualify(regionName);
  }

  @Override
  public CacheTransactionSynchronization createTransactionContext(
      SharedSessionContractImplementor session) {
    return new SessionState(unit().sessions, session);
  }

  /** Returns a constant: nothing here depends on a clock reading. */
  @Override
  public long nextTimestamp() {
    return QueryTracker.EARLIER;
  }

  /** Returns what marks the timestamp of a flush, as opposed to that of a commit. */
  @Override
  public long getTimeout() {
    return QueryTracker.LATER - QueryTracker.EARLIER;
  }

  @Override
  public DomainDataRegion buildDomainDataRegion(
      DomainDataRegionConfig config, DomainDataRegionBuildingContext context) {
    return unit().domainRegion(config, context.getSessionFactory());
  }

  @Override
  public QueryResultsRegion buildQueryResultsRegion(
      String regionName, SessionFactoryImplementor sessionFactory) {
    return unit().queryRegion(regionName, sessionFactory);
  }

  @Override
  public TimestampsRegion buildTimestampsRegion(
      String regionName, SessionFactoryImplementor sessionFactory) {
    return unit().tableRegion(regionName, sessionFactory);
  }
}
