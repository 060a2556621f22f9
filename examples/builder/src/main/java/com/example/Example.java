package com.example;

import io.tieredcache.Lookup;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Two nodes share a cache of products. The argument is the URI of a Redis. */
public final class Example {
  record Product(String name, int price) {}

  private static final Map<Long, Product> database = new ConcurrentHashMap<>();

  public static void main(String[] args) {
    database.put(42L, new Product("Teapot", 20));
    try (TieredCacheManager a = TieredCacheManager.builder("shop").redis(args[0]).build();
        TieredCacheManager b = TieredCacheManager.builder("shop").redis(args[0]).build()) {
      TieredCache<Long, Product> onA = products(a);
      TieredCache<Long, Product> onB = products(b);

      onA.get(42L);
      Lookup<Product> lookup = onB.lookup(42L);
      assert lookup.source() == Lookup.Source.L2 && lookup.value().price() == 20 : lookup;
      System.out.println("Node B reads " + lookup.value() + " from " + lookup.source());

      database.put(42L, new Product("Teapot", 25));
      onA.invalidate(42L);
      b.sync();
      assert onB.get(42L).price() == 25;
      System.out.println("After a change on node A it reads " + onB.get(42L));
    }
  }

  private static TieredCache<Long, Product> products(TieredCacheManager node) {
    return node.cache("products", Long.class, Product.class)
        .timeToLive(Duration.ofMinutes(10))
        .maximumSize(100_000)
        .build(database::get);
  }
}
