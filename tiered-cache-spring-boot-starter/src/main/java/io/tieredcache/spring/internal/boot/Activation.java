package io.tieredcache.spring.internal.boot;

import static java.util.Objects.requireNonNull;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.spring.internal.compat.OptionalType;
import io.tieredcache.spring.internal.compat.TestSlice;
import io.tieredcache.spring.internal.settings.ApplicationSettings;
import io.tieredcache.spring.internal.settings.SpringCacheProperties;
import io.tieredcache.spring.internal.settings.SpringProperties;
import java.util.stream.Stream;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.AnyNestedCondition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.ConfigurationCondition;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** The conditions under which the starter, and each part of it, is on. */
final class Activation {
  private Activation() {}

  /** The application asks for the starter by name, or needs what only the starter can now give. */
  static final class Wanted extends AnyNestedCondition {
    Wanted() {
      super(ConfigurationPhase.REGISTER_BEAN);
    }

    @Conditional(InTestSlice.class)
    static final class Slice {}

    @Conditional(ByName.class)
    static final class Named {}

    @Conditional(HibernateOnSpringsRedis.class)
    static final class Hibernate {}

    /** Otherwise Boot would silently pick Redisson's JCache provider. */
    @ConditionalOnBean(CacheAspectSupport.class)
    @ConditionalOnMissingBean(value = CacheManager.class, name = "cacheResolver")
    @Conditional(NoOtherProvider.class)
    static final class NeedsCaches {}
  }

  /** Only this turns the annotations on, for a Redis that Spring knows may serve other ends. */
  static final class ByName implements ConfigurationCondition {
    @Override
    public ConfigurationPhase getConfigurationPhase() {
      return ConfigurationPhase.REGISTER_BEAN;
    }

    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      ConfigurableListableBeanFactory beans = requireNonNull(context.getBeanFactory());
      return SpringProperties.ofServers(context.getEnvironment())
              .unresolved(ApplicationSettings.REDIS)
              .isPresent()
          || Stream.of(RedissonClient.class, TieredCacheManager.class)
              .anyMatch(type -> beans.getBeanNamesForType(type, true, false).length > 0);
    }
  }

  static final class InTestSlice implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return TestSlice.isActive(context.getEnvironment());
    }
  }

  static final class HibernateOnSpringsRedis implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      Environment environment = context.getEnvironment();
      return StarterInitializer.isRegionFactorySelected(environment)
          && SpringProperties.all(environment)
              .unresolved("spring.jpa.properties.tieredcache.redis")
              .isEmpty()
          && ApplicationSettings.springKnowsRedis(
              environment, requireNonNull(context.getBeanFactory()));
    }
  }

  /** Once Spring Data Redis is gone, the type {@code redis} can mean only this cache. */
  static final class NoOtherProvider implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      String type = SpringCacheProperties.type(context.getEnvironment());
      return type.isEmpty()
          ? context.getEnvironment().getProperty("spring.cache.jcache.provider", "").isEmpty()
          : type.equals("redis")
              && !OptionalType.SPRING_DATA_REDIS.isPresent(context.getClassLoader());
    }
  }
}
