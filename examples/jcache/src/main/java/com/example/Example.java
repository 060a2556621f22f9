package com.example;

import io.tieredcache.jcache.TieredCachingProvider;
import java.util.Properties;
import javax.cache.Cache;
import javax.cache.CacheManager;
import javax.cache.Caching;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.spi.CachingProvider;

/** A stock that is kept in Redis and outlives its manager. The argument is the URI of a Redis. */
public final class Example {

  public static void main(String[] args) {
    CachingProvider provider = Caching.getCachingProvider(TieredCachingProvider.class.getName());
    Properties properties = new Properties();
    properties.setProperty("tieredcache.redis", args[0]);

    try (CacheManager first = provider.getCacheManager(null, null, properties)) {
      Cache<String, Integer> stock = stock(first);
      stock.put("teapot", 10);
      stock.invoke(
          "teapot",
          (entry, arguments) -> {
            entry.setValue(entry.getValue() - 1);
            return null;
          });
    }
    try (CacheManager second = provider.getCacheManager(null, null, properties)) {
      int left = stock(second).get("teapot");
      assert left == 9 : left;
      System.out.println("One manager sold a teapot of 10, and the next finds " + left);
    }
  }

  private static Cache<String, Integer> stock(CacheManager manager) {
    return manager.createCache(
        "stock", new MutableConfiguration<String, Integer>().setTypes(String.class, Integer.class));
  }
}
