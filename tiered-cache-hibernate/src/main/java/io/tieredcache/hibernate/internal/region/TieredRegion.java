package io.tieredcache.hibernate.internal.region;

import com.google.common.base.Suppliers;
import io.tieredcache.hibernate.internal.transaction.LockManager;
import io.tieredcache.hibernate.internal.transaction.RegionStore;
import java.util.function.Supplier;
import org.hibernate.cache.spi.ExtendedStatisticsSupport;
import org.hibernate.cache.spi.Region;
import org.hibernate.cache.spi.RegionFactory;
import org.hibernate.stat.CacheRegionStatistics;

/** A region is one cache. That is built late, because Hibernate builds the mapping last. */
public abstract class TieredRegion<V> implements Region, ExtendedStatisticsSupport {
  private final String name;
  private final RegionFactory factory;
  private final LockManager locks;
  private final Supplier<RegionStore<V>> store;

  public TieredRegion(
      String name, RegionFactory factory, LockManager locks, Supplier<RegionStore<V>> opener) {
    this.name = name;
    this.factory = factory;
    this.locks = locks;
    this.store = Suppliers.memoize(opener::get);
  }

  public final RegionStore<V> store() {
    return store.get();
  }

  @Override
  public final String getName() {
    return name;
  }

  @Override
  public final RegionFactory getRegionFactory() {
    return factory;
  }

  @Override
  public final void clear() {
    locks.evict(store().cache::clear);
  }

  /** Does nothing, since the factory closes all caches as it stops. */
  @Override
  public final void destroy() {}

  @Override
  public final long getElementCountInMemory() {
    return store().cache.stats().size();
  }

  @Override
  public final long getElementCountOnDisk() {
    return 0;
  }

  @Override
  public final long getSizeInMemory() {
    return CacheRegionStatistics.NO_EXTENDED_STAT_SUPPORT_RETURN;
  }
}
