package io.tieredcache.hibernate.internal.region;

import io.tieredcache.Backup;
import io.tieredcache.CacheBuilder;
import io.tieredcache.hibernate.internal.transaction.RegionStore;
import io.tieredcache.spi.ValueCodec;
import org.hibernate.cache.spi.ExtendedStatisticsSupport;
import org.hibernate.cache.spi.Region;
import org.hibernate.cache.spi.RegionFactory;
import org.hibernate.stat.CacheRegionStatistics;
import org.jspecify.annotations.Nullable;

/** A region is one cache. That is built late, because Hibernate builds the mapping last. */
public abstract class TieredRegion<V> implements Region, ExtendedStatisticsSupport {
  public final RegionContext context;

  private final String name;
  private volatile @Nullable RegionStore<V> store;

  public TieredRegion(RegionContext context, String name) {
    this.context = context;
    this.name = name;
  }

  protected abstract RegionStore<V> open();

  /** Applies the user's settings, and then those that the promise rests on. */
  protected final RegionStore<V> open(CacheBuilder<String, V> builder, ValueCodec<V> codec) {
    boolean strict =
        context.settings.flag(builder.name(), "strict-reads", context.options.strictReads());
    context.settings.configure(builder).backup(Backup.off()).shareValues().codec(codec);
    return new RegionStore<>(builder.build(), strict);
  }

  public final RegionStore<V> store() {
    RegionStore<V> opened = store;
    return opened != null ? opened : openOnce();
  }

  private synchronized RegionStore<V> openOnce() {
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
    return context.factory;
  }

  @Override
  public final void clear() {
    context.transactions.locks.evict(store().cache::clear);
  }

  /** Leaves the entries in Redis, for the other nodes. */
  @Override
  public final void destroy() {
    RegionStore<V> opened = store;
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
