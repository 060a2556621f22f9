package io.tieredcache.spring.internal.boot;

import static java.util.Objects.requireNonNull;
import static org.springframework.beans.factory.BeanFactoryUtils.beanNamesForTypeIncludingAncestors;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.spring.internal.compat.OptionalType;
import io.tieredcache.spring.internal.compat.TestSlice;
import io.tieredcache.spring.internal.settings.ApplicationSettings;
import io.tieredcache.spring.internal.settings.SpringCacheProperties;
import io.tieredcache.spring.internal.settings.SpringProperties;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.ConfigurationCondition;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** The conditions under which the starter, and each part of it, is on. */
final class Activation {
  private Activation() {}

  /** The application asks for the starter by name, or needs what only the starter can now give. */
  static final class Wanted extends ByName {
    @Override
    boolean matches(Environment environment, ConfigurableListableBeanFactory beans) {
      return super.matches(environment, beans)
          || TestSlice.isActive(environment)
          || isHibernateOnSpringsRedis(environment, beans)
          || needsCaches(environment, beans);
    }
  }

  /** Only this turns the annotations on, because a Redis that Spring knows may serve other ends. */
  static class ByName implements ConfigurationCondition {
    @Override
    public ConfigurationPhase getConfigurationPhase() {
      return ConfigurationPhase.REGISTER_BEAN;
    }

    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return matches(context.getEnvironment(), requireNonNull(context.getBeanFactory()));
    }

    boolean matches(Environment environment, ConfigurableListableBeanFactory beans) {
      return SpringProperties.ofServers(environment)
              .unresolved(ApplicationSettings.REDIS)
              .isPresent()
          || has(beans, RedissonClient.class)
          || has(beans, TieredCacheManager.class);
    }
  }

  static final class NoOtherProvider implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return !choosesOtherProvider(context.getEnvironment(), context.getClassLoader());
    }
  }

  /** Once Spring Data Redis is gone, the type {@code redis} can mean only this cache. */
  private static boolean choosesOtherProvider(
      Environment environment, @Nullable ClassLoader loader) {
    String type = SpringCacheProperties.type(environment);
    return type.isEmpty()
        ? !environment.getProperty("spring.cache.jcache.provider", "").isEmpty()
        : !type.equals("redis") || OptionalType.SPRING_DATA_REDIS.isPresent(loader);
  }

  private static boolean isHibernateOnSpringsRedis(
      Environment environment, ConfigurableListableBeanFactory beans) {
    return StarterInitializer.isRegionFactorySelected(environment)
        && SpringProperties.all(environment)
            .unresolved("spring.jpa.properties.tieredcache.redis")
            .isEmpty()
        && ApplicationSettings.springKnowsRedis(environment, beans);
  }

  /** Without the starter, Boot would silently pick Redisson's JCache provider here. */
  private static boolean needsCaches(
      Environment environment, ConfigurableListableBeanFactory beans) {
    return has(beans, CacheAspectSupport.class)
        && !has(beans, CacheManager.class)
        && !beans.containsBean("cacheResolver")
        && !choosesOtherProvider(environment, beans.getBeanClassLoader());
  }

  private static boolean has(ConfigurableListableBeanFactory beans, Class<?> type) {
    return beanNamesForTypeIncludingAncestors(beans, type, true, false).length > 0;
  }
}
