package io.tieredcache.jcache;

import java.net.URI;
import javax.cache.configuration.CacheEntryListenerConfiguration;

/** What can be switched on a running cache, and the configuration and beans that show it. */
final class Management<K, V> {
  private final JCache<K, V> cache;
  private final TieredConfiguration<K, V> configuration;
  private final Registration configurationBean;
  private final Registration statisticsBean;

  Management(JCache<K, V> cache, TieredConfiguration<K, V> configuration) {
    this.cache = cache;
    this.configuration = configuration;
    URI manager = cache.getCacheManager().getURI();
    String name = cache.getName();
    configurationBean =
        new Registration(
            new ConfigurationBean(this::snapshot), "CacheConfiguration", manager, name);
    statisticsBean = new Registration(cache.statistics, "CacheStatistics", manager, name);
  }

  synchronized void start() {
    enableManagement(configuration.isManagementEnabled());
    enableStatistics(configuration.isStatisticsEnabled());
  }

  synchronized TieredConfiguration<K, V> snapshot() {
    return new TieredConfiguration<>(configuration);
  }

  synchronized void addListener(CacheEntryListenerConfiguration<K, V> listener) {
    configuration.addCacheEntryListenerConfiguration(listener);
    try {
      cache.events.add(listener);
    } catch (RuntimeException e) {
      configuration.removeCacheEntryListenerConfiguration(listener);
      throw e;
    }
    cache.events.listenIfHeard();
    cache.chooseReadPath();
  }

  synchronized void removeListener(CacheEntryListenerConfiguration<K, V> listener) {
    configuration.removeCacheEntryListenerConfiguration(listener);
    cache.events.remove(listener);
    cache.chooseReadPath();
  }

  synchronized void enableManagement(boolean enabled) {
    configuration.setManagementEnabled(enabled);
    configurationBean.setVisible(enabled && !cache.isClosed());
  }

  synchronized void enableStatistics(boolean enabled) {
    configuration.setStatisticsEnabled(enabled);
    cache.statistics.enabled = enabled;
    cache.chooseReadPath();
    statisticsBean.setVisible(enabled && !cache.isClosed());
  }

  synchronized void close() {
    cache.chooseReadPath();
    configurationBean.setVisible(false);
    statisticsBean.setVisible(false);
  }
}
