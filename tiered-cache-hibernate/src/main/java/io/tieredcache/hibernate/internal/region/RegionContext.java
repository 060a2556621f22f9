package io.tieredcache.hibernate.internal.region;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.config.Settings;
import io.tieredcache.hibernate.internal.transaction.HibernateSettings;
import io.tieredcache.hibernate.internal.transaction.SessionSupport;
import java.util.function.Supplier;
import org.hibernate.cache.spi.RegionFactory;

/** What the regions of one persistence unit share. */
public final class RegionContext {
  final RegionFactory factory;
  public final TieredCacheManager manager;
  public final Settings settings;
  final HibernateSettings options;
  public final SessionSupport transactions;
  public final EntryFormat format;
  public final KeyEncoder keys;

  private final String prefix;
  private final Supplier<UnitMapping> mapping;

  public RegionContext(
      RegionFactory factory,
      TieredCacheManager manager,
      Settings settings,
      HibernateSettings options,
      SessionSupport transactions,
      EntryFormat format,
      String prefix,
      Supplier<UnitMapping> mapping) {
    this.factory = factory;
    this.manager = manager;
    this.settings = settings;
    this.options = options;
    this.transactions = transactions;
    this.format = format;
    this.prefix = prefix;
    this.mapping = mapping;
    this.keys = new KeyEncoder(manager);
  }

  /** Returns the name of a region's cache. */
  public String qualify(String region) {
    return prefix.isEmpty() ? region : prefix + '.' + region;
  }

  /** Available once the session factory is built, if it has regions. */
  public UnitMapping mapping() {
    return mapping.get();
  }
}
