package com.example;

import com.example.closed.Stock;
import com.example.shop.Product;
import com.example.shop.Sku;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.config.Settings;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/** Two nodes on the module path. The arguments are the URI of a Redis and, optionally, a Kafka. */
public final class Example {
  public static void main(String[] args) {
    String kafka = args.length > 1 ? args[1] : "";
    Settings settings =
        Settings.of(Map.of("tieredcache.redis", args[0], "tieredcache.kafka", kafka));
    try (TieredCacheManager a = settings.managerBuilder("modular").build();
        TieredCacheManager b = settings.managerBuilder("modular").build()) {
      Sku sku = new Sku("acme", 7);
      Product teapot = new Product("Teapot", List.of("kitchen"));
      a.cache("products", Sku.class, Product.class).build().put(sku, teapot);
      TieredCache<Sku, Product> products = b.cache("products", Sku.class, Product.class).build();
      assert teapot.equals(products.get(sku));
      System.out.println("Node B reads " + products.get(sku));

      Stock stock = new Stock(3, BitSet.valueOf(new long[] {5}));
      a.cache("stock", Sku.class, Stock.class).build().put(sku, stock);
      TieredCache<Sku, Stock> stocks = b.cache("stock", Sku.class, Stock.class).build();
      assert stock.equals(stocks.get(sku));
      System.out.println("A value needs no open package: " + stocks.get(sku));

      try {
        b.cache("closed", Stock.class, String.class).build();
        throw new AssertionError("A key's package must be open");
      } catch (IllegalArgumentException e) {
        System.out.println("A key does: " + e.getMessage());
      }
    }
  }
}
