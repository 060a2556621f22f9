package io.tieredcache.jcache.internal.management;

import java.net.URI;
import java.util.function.Function;
import javax.cache.configuration.CacheEntryListenerConfiguration;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.management.CacheMXBean;

/** Keeps the configuration of a running cache, and shows or hides its JMX beans. */
public final class Management<K, V> implements CacheMXBean {
  private final MutableConfiguration<K, V> configuration;
  private final Statistics statistics;
  private final BeanRegistration configurationBean;
  private final BeanRegistration statisticsBean;
  private boolean closed;

  /** The configuration is from then on guarded by this object's lock. */
  public Management(
      URI manager, String name, MutableConfiguration<K, V> configuration, Statistics statistics) {
    this.configuration = configuration;
    this.statistics = statistics;
    configurationBean = new BeanRegistration(this, "CacheConfiguration", manager, name);
    statisticsBean = new BeanRegistration(statistics, "CacheStatistics", manager, name);
  }

  public synchronized <T> T read(Function<MutableConfiguration<K, V>, T> reader) {
    return reader.apply(configuration);
  }

  /** Adds a listener to the configuration, unless it has that one or the subscription fails. */
  public synchronized void addListener(
      CacheEntryListenerConfiguration<K, V> listener, Runnable subscribe) {
    configuration.addCacheEntryListenerConfiguration(listener);
    try {
      subscribe.run();
    } catch (RuntimeException e) {
      configuration.removeCacheEntryListenerConfiguration(listener);
      throw e;
    }
  }

  public synchronized void removeListener(
      CacheEntryListenerConfiguration<K, V> listener, Runnable unsubscribe) {
    configuration.removeCacheEntryListenerConfiguration(listener);
    unsubscribe.run();
  }

  public synchronized void enableManagement(boolean enabled) {
    configuration.setManagementEnabled(enabled);
    configurationBean.setVisible(enabled && !closed);
  }

  public synchronized void enableStatistics(boolean enabled) {
    configuration.setStatisticsEnabled(enabled);
    statistics.enabled = enabled;
    statisticsBean.setVisible(enabled && !closed);
  }

  public synchronized void close() {
    closed = true;
    configurationBean.setVisible(false);
    statisticsBean.setVisible(false);
  }

  @Override
  public String getKeyType() {
    return configuration.getKeyType().getName();
  }

  @Override
  public String getValueType() {
    return configuration.getValueType().getName();
  }

  @Override
  public boolean isReadThrough() {
    return configuration.isReadThrough();
  }

  @Override
  public boolean isWriteThrough() {
    return configuration.isWriteThrough();
  }

  @Override
  public boolean isStoreByValue() {
    return configuration.isStoreByValue();
  }

  @Override
  public synchronized boolean isStatisticsEnabled() {
    return configuration.isStatisticsEnabled();
  }

  @Override
  public synchronized boolean isManagementEnabled() {
    return configuration.isManagementEnabled();
  }
}
