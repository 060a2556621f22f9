package io.tieredcache.hibernate;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.hibernate.boot.registry.StandardServiceRegistryBuilder;
import org.hibernate.boot.registry.selector.SimpleStrategyRegistrationImpl;
import org.hibernate.boot.registry.selector.StrategyRegistration;
import org.hibernate.boot.registry.selector.StrategyRegistrationProvider;
import org.hibernate.boot.registry.selector.spi.StrategySelector;
import org.hibernate.cache.spi.RegionFactory;
import org.hibernate.cfg.CacheSettings;
import org.hibernate.service.spi.ServiceContributor;

/** Tells Hibernate, through its service loader, the short name of {@link TieredRegionFactory}. */
public final class TieredStrategyProvider
    implements StrategyRegistrationProvider, ServiceContributor {

  /** Called by the service loader. */
  public TieredStrategyProvider() {}

  @Override
  @SuppressWarnings("rawtypes") // As Hibernate 6.6 declares it.
  public Iterable<StrategyRegistration> getStrategyRegistrations() {
    return List.of(
        new SimpleStrategyRegistrationImpl<>(
            RegionFactory.class, TieredRegionFactory.class, TieredRegionFactory.SHORT_NAME));
  }

  /**
   * Hibernate selects a lone region factory unasked. This makes it choose as it would without this
   * jar, which an application may have only because another library brings it.
   */
  @Override
  public void contribute(StandardServiceRegistryBuilder builder) {
    Map<String, Object> settings = builder.getSettings();
    if (settings.get(CacheSettings.CACHE_REGION_FACTORY) != null) {
      return;
    }
    List<Class<? extends RegionFactory>> others =
        builder
            .getBootstrapServiceRegistry()
            .requireService(StrategySelector.class)
            .getRegisteredStrategyImplementors(RegionFactory.class)
            .stream()
            .filter(factory -> factory != TieredRegionFactory.class)
            .toList();
    boolean wanted =
        Stream.of(CacheSettings.USE_SECOND_LEVEL_CACHE, CacheSettings.USE_QUERY_CACHE)
            .anyMatch(key -> Boolean.parseBoolean(String.valueOf(settings.get(key))));
    if (others.size() == 1) {
      builder.applySetting(CacheSettings.CACHE_REGION_FACTORY, others.get(0));
    } else if (!wanted) {
      builder.applySetting(CacheSettings.USE_SECOND_LEVEL_CACHE, "false");
    }
  }
}
