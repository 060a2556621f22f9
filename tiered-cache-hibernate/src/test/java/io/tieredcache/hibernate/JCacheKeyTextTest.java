package io.tieredcache.hibernate;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.ManagerAccess;
import org.hibernate.cache.internal.BasicCacheKeyImplementation;
import org.hibernate.cache.internal.CacheKeyImplementation;
import org.junit.jupiter.api.Test;

/** With {@code hibernate-jcache}, Hibernate's own keys reach the core. */
class JCacheKeyTextTest {
  @Test
  void theTextLeavesOutWhatHibernateDerives() {
    try (TieredCacheManager manager = TieredCacheManager.builder("keys").build()) {
      var textOf = ManagerAccess.of(manager).keyEncoder();

      assertThat(textOf.apply(new BasicCacheKeyImplementation(7L, "Book", 123)))
          .endsWith("BasicCacheKeyImplementation(entityOrRoleName=\"Book\",id=Long(7))");
      assertThat(textOf.apply(new CacheKeyImplementation(7L, "Book", "acme", 123)))
          .endsWith(
              "CacheKeyImplementation(entityOrRoleName=\"Book\",id=Long(7),tenantId=\"acme\")");
    }
  }
}
