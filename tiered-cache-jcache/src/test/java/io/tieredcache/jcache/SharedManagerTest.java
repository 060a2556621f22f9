package io.tieredcache.jcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import java.util.Properties;
import javax.cache.CacheException;
import javax.cache.CacheManager;
import javax.cache.configuration.MutableConfiguration;
import org.junit.jupiter.api.Test;

class SharedManagerTest {

  @Test
  void usesTheApplicationsManagerAndLeavesItOpen() {
    try (TieredCacheManager own = TieredCacheManager.builder("shop").build()) {
      TieredCache<Long, String> prices = own.cache("prices", Long.class, String.class).build();
      try (CacheManager manager = managerWith(own)) {
        manager.createCache("names", new MutableConfiguration<Long, String>());
        assertThat(own.caches()).extracting(TieredCache::name).contains("names");
      }

      prices.put(7L, "12");

      assertThat(prices.get(7L)).isEqualTo("12");
      assertThat(own.caches()).containsExactly(prices);
    }
  }

  @Test
  void refusesAnythingElse() {
    assertThatThrownBy(() -> managerWith("shop"))
        .isInstanceOf(CacheException.class)
        .hasMessageContaining("tieredcache.jcache.manager");
  }

  private static CacheManager managerWith(Object manager) {
    Properties properties = new Properties();
    properties.put("tieredcache.jcache.manager", manager);
    return new TieredCachingProvider().getCacheManager(null, null, properties);
  }
}
