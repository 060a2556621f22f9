package io.tieredcache.hibernate;

import io.tieredcache.Backup;
import io.tieredcache.CacheBuilder;
import io.tieredcache.spi.ValueCodec;
import org.hibernate.cache.spi.ExtendedStatisticsSupport;
import org.hibernate.cache.spi.Region;
import org.hibernate.cache.spi.RegionFactory;
import org.hibernate.stat.CacheRegionStatistics;
import org.jspecify.annotations.Nullable;

/** A region is one cache. That is built late, because Hibernate builds the mapping last. */
abstract class TieredRegion<V> implements Region, ExtendedStatisticsSupport {
  final Unit unit;

  private final String name;
  private volatile @Nullable Store<V> store;

  TieredRegion(Unit unit, String name) {
    this.unit = unit;
    this.name = name;
  }

  abstract Store<V> open();

  /** Applies the user's settings, and then those that the promise rests on. */
  final Store<V> open(CacheBuilder<String, V> builder, ValueCodec<V> codec) {
    boolean strict = unit.settings.flag(builder.name(), "strict-reads", unit.options.strictReads());
    unit.settings.configure(builder).backup(Backup.off()).shareValues().codec(codec);
    return new Store<>(builder.build(), strict);
  }

  final Store<V> store() {
    Store<V> opened = store;
    return opened != null ? opened : openOnce();
  }

  private synchronized Store<V> openOnce() {
    if (store == null) {
      store = open();
    }
    return store;
  }

  @Override
  public final String getName() {
    return name;
  }

  @Override
  public final RegionFactory getRegionFactory() {
    return unit.factory;
  }

  @Override
  public final void clear() {
    unit.locks.evict(store().cache::clear);
  }

  /** Leaves the entries in Redis, for the other nodes. */
  @Override
  public final void destroy() {
    Store<V> opened = store;
    if (opened != null) {
      opened.access.close();
    }
  }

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
