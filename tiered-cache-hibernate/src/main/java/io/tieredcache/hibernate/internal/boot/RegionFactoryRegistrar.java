package io.tieredcache.hibernate.internal.boot;

import io.tieredcache.hibernate.TieredRegionFactory;
import java.util.Map;
import java.util.stream.Stream;
import org.hibernate.boot.registry.StandardServiceRegistryBuilder;
import org.hibernate.boot.registry.selector.spi.StrategySelector;
import org.hibernate.cache.spi.RegionFactory;
import org.hibernate.cfg.CacheSettings;
import org.hibernate.service.spi.ServiceContributor;

/** Tells Hibernate, through its service loader, the short name of {@link TieredRegionFactory}. */
public final class RegionFactoryRegistrar implements ServiceContributor {

  /** Called by the service loader. */
  public RegionFactoryRegistrar() {}

  /**
   * Registers the factory only if it may be wanted. Hibernate selects a lone region factory
   * unasked, and an application may have this jar only because another library brings it.
   */
  @Override
  @SuppressWarnings("deprecation") // It is the only way to register after the bootstrap.
  public void contribute(StandardServiceRegistryBuilder builder) {
    Map<String, Object> settings = builder.getSettings();
    StrategySelector selector =
        builder.getBootstrapServiceRegistry().getService(StrategySelector.class);
    boolean named = settings.get(CacheSettings.CACHE_REGION_FACTORY) != null;
    boolean turnedOn =
        Stream.of(CacheSettings.USE_SECOND_LEVEL_CACHE, CacheSettings.USE_QUERY_CACHE)
            .anyMatch(key -> Boolean.parseBoolean(String.valueOf(settings.get(key))));
    if (named
        || (turnedOn
            && selector.getRegisteredStrategyImplementors(RegionFactory.class).isEmpty())) {
      selector.registerStrategyImplementor(
          RegionFactory.class, TieredRegionFactory.SHORT_NAME, TieredRegionFactory.class);
    }
  }
}
