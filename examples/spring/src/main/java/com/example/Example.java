package com.example;

import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.stereotype.Service;

/** Two instances of an application share their results. The argument is the URI of a Redis. */
@SpringBootApplication
public class Example {
  private static final AtomicInteger queries = new AtomicInteger();
  private static volatile int storedPrice = 20;

  public record Product(long id, int price) {}

  @Service
  public static class Catalog {
    @Cacheable(cacheNames = "products", sync = true)
    public Product find(long id) {
      queries.incrementAndGet();
      return new Product(id, storedPrice);
    }

    @CacheEvict(cacheNames = "products", key = "#p0")
    public void reprice(long id, int price) {
      storedPrice = price;
    }
  }

  public static void main(String[] args) {
    String redis = "--tieredcache.redis=" + args[0];
    try (ConfigurableApplicationContext a = SpringApplication.run(Example.class, redis);
        ConfigurableApplicationContext b = SpringApplication.run(Example.class, redis)) {
      a.getBean(Catalog.class).find(42);
      Catalog onB = b.getBean(Catalog.class);
      Product product = onB.find(42);
      assert queries.get() == 1 : queries;
      System.out.println("Two instances read " + product + " with " + queries + " query");

      onB.reprice(42, 25);
      assert onB.find(42).price() == 25;
      System.out.println("After an eviction the price is " + onB.find(42).price());
    }
  }
}
