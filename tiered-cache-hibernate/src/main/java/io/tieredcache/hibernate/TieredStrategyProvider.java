package io.tieredcache.hibernate;

import java.util.List;
import org.hibernate.boot.registry.selector.SimpleStrategyRegistrationImpl;
import org.hibernate.boot.registry.selector.StrategyRegistration;
import org.hibernate.boot.registry.selector.StrategyRegistrationProvider;
import org.hibernate.cache.spi.RegionFactory;

/** Tells Hibernate, through its service loader, the short name of {@link TieredRegionFactory}. */
public final class TieredStrategyProvider implements StrategyRegistrationProvider {

  @Override
  @SuppressWarnings("rawtypes") // As Hibernate 6.6 declares it.
  public Iterable<StrategyRegistration> getStrategyRegistrations() {
    return List.of(
        new SimpleStrategyRegistrationImpl<>(
            RegionFactory.class, TieredRegionFactory.class, TieredRegionFactory.SHORT_NAME));
  }
}
