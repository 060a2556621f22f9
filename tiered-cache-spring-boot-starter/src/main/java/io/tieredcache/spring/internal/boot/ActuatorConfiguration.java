package io.tieredcache.spring.internal.boot;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.tieredcache.Health;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.metrics.TieredCacheMetrics;
import io.tieredcache.metrics.TieredCacheObservations;
import io.tieredcache.spring.internal.compat.OptionalType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Meters, observations and health. Boot 4 moved the health types, so each line has a configuration.
 */
@Configuration(proxyBeanMethods = false)
class ActuatorConfiguration {
  private static final String ENABLED = "management.health.tieredcache.enabled";

  /** Boot leaves a status that it does not know out of the overall one, and out of readiness. */
  private static String statusOf(Health health) {
    return health.isHealthy() ? "UP" : "DEGRADED";
  }

  private static Map<String, List<String>> detailsOf(Health health) {
    Map<String, List<String>> details = new LinkedHashMap<>();
    for (Health.Problem problem : health.problems()) {
      details
          .computeIfAbsent(problem.part().name(), part -> new ArrayList<>())
          .add(problem.detail() + " (since " + problem.since() + ")");
    }
    return details;
  }

  /** Where another provider has Spring's caches, this shows Actuator the regions all the same. */
  @Bean
  static BeanFactoryPostProcessor tieredCacheRegionsRegistrar() {
    return beans -> {
      if (!OptionalType.CACHES_ENDPOINT.beanNames(beans).isEmpty()
          && !beans.containsBean(SpringCacheManager.BEAN)) {
        RootBeanDefinition regions =
            new RootBeanDefinition(
                ClearOnlyCacheManager.class,
                () -> new ClearOnlyCacheManager(beans.getBean(TieredCacheManager.class)));
        regions.setDefaultCandidate(false);
        regions.setFallback(true);
        ((BeanDefinitionRegistry) beans).registerBeanDefinition("tieredCacheRegions", regions);
      }
    };
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterRegistry.class)
  static class Meters {
    @Bean
    @ConditionalOnMissingBean
    TieredCacheMetrics tieredCacheMetrics(TieredCacheManager manager) {
      return new TieredCacheMetrics(manager);
    }

    /** It binds last, since the registry may need the meters, and so the manager, to exist. */
    @Bean
    SmartInitializingSingleton tieredCacheObservations(
        TieredCacheManager manager, ObjectProvider<ObservationRegistry> registry) {
      return () -> registry.ifUnique(new TieredCacheObservations(manager)::bindTo);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
  @ConditionalOnProperty(name = ENABLED, matchIfMissing = true)
  static class Boot3Health {
    @Bean
    org.springframework.boot.actuate.health.HealthIndicator tieredCacheHealthIndicator(
        TieredCacheManager manager) {
      return () -> {
        Health health = manager.health();
        return org.springframework.boot.actuate.health.Health.status(statusOf(health))
            .withDetails(detailsOf(health))
            .build();
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
  @ConditionalOnProperty(name = ENABLED, matchIfMissing = true)
  static class Boot4Health {
    @Bean
    org.springframework.boot.health.contributor.HealthIndicator tieredCacheHealthIndicator(
        TieredCacheManager manager) {
      return () -> {
        Health health = manager.health();
        return org.springframework.boot.health.contributor.Health.status(statusOf(health))
            .withDetails(detailsOf(health))
            .build();
      };
    }
  }
}
