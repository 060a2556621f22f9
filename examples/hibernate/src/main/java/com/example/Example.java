package com.example;

import jakarta.persistence.Cacheable;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import org.hibernate.SessionFactory;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.CacheConcurrencyStrategy;
import org.hibernate.cfg.Configuration;

/** Two session factories share a second-level cache. The argument is the URI of a Redis. */
public final class Example {

  @Entity(name = "Product")
  @Cacheable
  @Cache(usage = CacheConcurrencyStrategy.READ_WRITE)
  public static class Product {
    @Id long id = 42;
    int price = 20;
  }

  public static void main(String[] args) {
    try (SessionFactory a = start(args[0]);
        SessionFactory b = start(args[0])) {
      a.inTransaction(session -> session.persist(new Product()));
      price(a);
      int price = price(b);
      long queries = b.getStatistics().getPrepareStatementCount();
      assert price == 20 && queries == 0 : queries;
      System.out.println("Node B reads the price " + price + " with " + queries + " queries");

      a.inTransaction(session -> session.find(Product.class, 42L).price = 25);
      assert price(b) == 25;
      System.out.println("After a commit on node A it reads " + price(b));
    }
  }

  private static int price(SessionFactory node) {
    return node.fromTransaction(session -> session.find(Product.class, 42L).price);
  }

  private static SessionFactory start(String redis) {
    return new Configuration()
        .addAnnotatedClass(Product.class)
        .setProperty("hibernate.cache.region.factory_class", "tiered")
        .setProperty("tieredcache.redis", redis)
        .setProperty("hibernate.connection.url", "jdbc:h2:mem:shop")
        .setProperty("hibernate.hbm2ddl.auto", "update")
        .setProperty("hibernate.generate_statistics", "true")
        .buildSessionFactory();
  }
}
