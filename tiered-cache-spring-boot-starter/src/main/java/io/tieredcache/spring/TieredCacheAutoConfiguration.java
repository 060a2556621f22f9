package io.tieredcache.spring;

import io.tieredcache.TieredCacheManager;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportSelector;
import org.springframework.core.type.AnnotationMetadata;

/**
 * Starts a {@link TieredCacheManager} from the {@code tieredcache.*} properties or those of Spring
 * Data Redis, and serves Spring's cache annotations, Hibernate and Actuator from it.
 */
@AutoConfiguration(
    beforeName = {
      "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration",
      "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration"
    },
    afterName = {
      "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration",
      "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration",
      "org.redisson.spring.starter.RedissonAutoConfigurationV2",
      "org.redisson.spring.starter.RedissonAutoConfigurationV4"
    })
@Import(TieredCacheAutoConfiguration.Selector.class)
public final class TieredCacheAutoConfiguration {
  TieredCacheAutoConfiguration() {}

  /** Imports the beans by name, so that this package depends on no internal one. */
  static final class Selector implements ImportSelector {
    @Override
    public String[] selectImports(AnnotationMetadata importer) {
      return new String[] {
        "io.tieredcache.spring.internal.boot.ManagerConfiguration",
        "io.tieredcache.spring.internal.boot.TagsWithoutCaches"
      };
    }
  }
}
