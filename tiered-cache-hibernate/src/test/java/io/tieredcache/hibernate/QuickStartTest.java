package io.tieredcache.hibernate;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.Health;
import io.tieredcache.testkit.RedisServer;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.Persistence;
import java.util.Map;
import org.hibernate.SessionFactory;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.CacheConcurrencyStrategy;
import org.hibernate.cache.spi.RegionFactory;
import org.junit.jupiter.api.Test;

/** A JPA application that does what docs/hibernate.md says. */
class QuickStartTest {

  // docs:start hibernate-entity
  @Entity(name = "Product")
  @Cache(usage = CacheConcurrencyStrategy.READ_WRITE, region = "products")
  public static class Product {
    @Id long id;
    String name;
  }

  // docs:end

  private static EntityManagerFactory start(Site site) {
    return Persistence.createEntityManagerFactory(
        "shop",
        Map.of(
            "tieredcache.redis", RedisServer.shared().uri(),
            "tieredcache.redis-timeout", "10s",
            "jakarta.persistence.jdbc.url", site.properties.get("hibernate.connection.url"),
            "hibernate.hbm2ddl.auto", "update",
            "hibernate.generate_statistics", "true"));
  }

  @Test
  void theSecondInstanceGetsHits() {
    try (Site site = new Site();
        EntityManagerFactory first = start(site);
        EntityManagerFactory entityManagerFactory = start(site)) {
      site.sql("insert into Product (id, name) values (1, 'Lamp')");
      for (EntityManagerFactory instance :
          new EntityManagerFactory[] {first, entityManagerFactory}) {
        try (EntityManager manager = instance.createEntityManager()) {
          assertThat(manager.find(Product.class, 1L).name).isEqualTo("Lamp");
        }
      }
      var statistics = entityManagerFactory.unwrap(SessionFactory.class).getStatistics();
      assertThat(statistics.getSecondLevelCacheHitCount()).isEqualTo(1);
      assertThat(statistics.getPrepareStatementCount()).isZero();

      // docs:start hibernate-health
      RegionFactory regions = entityManagerFactory.getCache().unwrap(RegionFactory.class);
      Health health = ((TieredRegionFactory) regions).manager().health();
      // docs:end
      assertThat(health.problems()).isEmpty();
    }
  }
}
