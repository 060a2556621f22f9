package io.tieredcache.spring;

import static java.util.Objects.requireNonNull;

import io.tieredcache.ManagerBuilder;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.config.Settings;
import java.util.Map;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.AnyNestedCondition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;

/**
 * Starts a {@link TieredCacheManager} from the {@code tieredcache.*} properties, and serves
 * Spring's cache annotations, Hibernate and Actuator from it.
 */
@AutoConfiguration(
    beforeName = {
      "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration",
      "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration"
    },
    afterName = {
      "org.redisson.spring.starter.RedissonAutoConfigurationV2",
      "org.redisson.spring.starter.RedissonAutoConfigurationV4"
    })
@Conditional(TieredCacheAutoConfiguration.Wanted.class)
@Import(Actuator.class)
public final class TieredCacheAutoConfiguration {
  private static final String NO_OTHER_PROVIDER =
      "'${spring.cache.type:}${spring.cache.jcache.provider:}'.isEmpty()";

  TieredCacheAutoConfiguration() {}

  @Bean
  Settings tieredCacheSettings(ConfigurableEnvironment environment) {
    return Application.settings(environment);
  }

  @Bean
  @ConditionalOnMissingBean
  TieredCacheManager tieredCacheManager(
      Settings settings,
      Environment environment,
      ConfigurableListableBeanFactory beans,
      ObjectProvider<RedissonClient> clients,
      ObjectProvider<TieredCacheManagerCustomizer> customizers) {
    String namespace = Application.namespace(settings, environment);
    RedissonClient client = clients.getIfUnique();
    ManagerBuilder builder =
        client == null
            ? settings.managerBuilder(namespace)
            : settings.managerBuilder(namespace, client);
    if (client != null) {
      // So that the client outlives the manager.
      for (String name : beans.getBeanNamesForType(RedissonClient.class)) {
        beans.registerDependentBean(name, "tieredCacheManager");
      }
    }
    builder
        .classLoader(requireNonNull(beans.getBeanClassLoader()))
        .allowPackages(Application.packages(beans))
        .allowPackages("org.springframework.data.domain");
    customizers.orderedStream().forEach(customizer -> customizer.customize(builder));
    return builder.build();
  }

  static final class Wanted extends AnyNestedCondition {
    Wanted() {
      super(ConfigurationPhase.REGISTER_BEAN);
    }

    @ConditionalOnProperty("tieredcache.redis")
    static final class HasRedis {}

    @ConditionalOnBean(RedissonClient.class)
    static final class HasClient {}

    @ConditionalOnBean(TieredCacheManager.class)
    static final class HasManager {}

    /** Boot would pick Redisson's JCache provider. Better to say that the setting is missing. */
    @ConditionalOnBean(CacheAspectSupport.class)
    @ConditionalOnMissingBean(value = CacheManager.class, name = "cacheResolver")
    @ConditionalOnExpression(NO_OTHER_PROVIDER)
    static final class NeedsCaches {}
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnExpression(NO_OTHER_PROVIDER)
  static class Caches {

    @Bean
    static BeanFactoryPostProcessor tieredCacheInterceptorInstaller() {
      return FencingInterceptor::install;
    }

    @Bean
    Snapshots tieredCacheSnapshots(TieredCacheManager manager, BeanFactory beans) {
      return new Snapshots(manager, beans);
    }

    @Bean
    SpringCacheFactory tieredCacheFactory(
        TieredCacheManager manager,
        Settings settings,
        Snapshots snapshots,
        ConfigurableListableBeanFactory beans) {
      return new SpringCacheFactory(manager, settings, snapshots, beans);
    }

    @Bean
    @Fallback
    SpringCacheManager tieredCaches(SpringCacheFactory factory, BeanFactory beans) {
      return new SpringCacheManager(factory, beans);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnMissingBean(CacheAspectSupport.class)
    @EnableCaching
    static class Annotations {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class Requests {
      @Bean
      RequestFilter tieredCacheRequestFilter(Snapshots snapshots) {
        return new RequestFilter(snapshots);
      }
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      name = {
        "org.hibernate.Session",
        "org.springframework.orm.jpa.AbstractEntityManagerFactoryBean"
      })
  static class Hibernate {

    @Bean
    static BeanPostProcessor tieredCacheHibernateProperties(ConfigurableListableBeanFactory beans) {
      return new BeanPostProcessor() {
        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
          if (bean instanceof AbstractEntityManagerFactoryBean factory) {
            var manager = beans.resolveNamedBean(TieredCacheManager.class);
            beans.registerDependentBean(manager.getBeanName(), name);
            Map<String, Object> properties = factory.getJpaPropertyMap();
            properties.putIfAbsent("tieredcache.hibernate.manager", manager.getBeanInstance());
            properties.putIfAbsent("tieredcache.hibernate.settings", beans.getBean(Settings.class));
          }
          return bean;
        }
      };
    }
  }
}
