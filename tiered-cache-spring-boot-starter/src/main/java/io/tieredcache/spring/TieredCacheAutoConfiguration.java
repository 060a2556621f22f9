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
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;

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
@Conditional(Activation.Wanted.class)
@Import({Actuator.class, OtherJCacheProvider.class})
public final class TieredCacheAutoConfiguration {
  TieredCacheAutoConfiguration() {}

  @Bean
  ApplicationSettings tieredCacheApplicationSettings(
      Environment environment, ConfigurableListableBeanFactory beans) {
    ApplicationSettings application = new ApplicationSettings(environment, beans);
    new IgnoredSettings(application, environment, beans).warnOfConnections();
    return application;
  }

  @Bean
  Settings tieredCacheSettings(ApplicationSettings application) {
    return application.settings;
  }

  @Bean
  @ConditionalOnMissingBean
  TieredCacheManager tieredCacheManager(
      ApplicationSettings application,
      ConfigurableListableBeanFactory beans,
      ObjectProvider<RedissonClient> clients,
      ObjectProvider<TieredCacheManagerCustomizer> customizers) {
    RedissonClient client = application.hasClient() ? clients.getIfUnique() : null;
    ManagerBuilder builder = application.managerBuilder(client);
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

  @Configuration(proxyBeanMethods = false)
  @Conditional(Activation.NoOtherProvider.class)
  static class Caches {

    @Bean
    static BeanFactoryPostProcessor tieredCacheInterceptorInstaller() {
      return AnnotationFencing::install;
    }

    @Bean
    static ShutdownOrder tieredCacheShutdownOrder(ConfigurableListableBeanFactory beans) {
      return new ShutdownOrder(beans);
    }

    @Bean
    Workers tieredCacheWorkers(ConfigurableListableBeanFactory beans) {
      return new Workers(beans);
    }

    @Bean
    Snapshots tieredCacheSnapshots(TieredCacheManager manager, Workers workers, BeanFactory beans) {
      return new Snapshots(manager, workers, beans);
    }

    @Bean
    SpringCacheFactory tieredCacheFactory(
        TieredCacheManager manager,
        Settings settings,
        Snapshots snapshots,
        Environment environment) {
      return new SpringCacheFactory(manager, settings, snapshots, environment);
    }

    @Bean
    CacheNames tieredCacheNames(
        TieredCacheManager manager,
        ApplicationSettings application,
        Environment environment,
        ConfigurableListableBeanFactory beans) {
      new IgnoredSettings(application, environment, beans).warnOfCaches();
      return new CacheNames(manager, SpringCacheProperties.of(environment).cacheNames(), beans);
    }

    @Bean(SpringCacheManager.BEAN)
    @Fallback
    SpringCacheManager tieredCaches(
        SpringCacheFactory factory, CacheNames names, BeanFactory beans) {
      return new SpringCacheManager(factory, names, beans);
    }

    /** Applications refer to the manager that Boot made by this name. */
    @Bean
    static BeanFactoryPostProcessor tieredCacheManagerAlias() {
      return beans -> {
        if (!beans.containsBean("cacheManager")) {
          beans.registerAlias(SpringCacheManager.BEAN, "cacheManager");
        }
      };
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnMissingBean(CacheAspectSupport.class)
    @Conditional(Activation.ByName.class)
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
            if (TestSlice.isActive(beans.getBean(Environment.class))) {
              InProcessJCache.addTo(properties, beans.getBeanClassLoader());
            }
          }
          return bean;
        }
      };
    }
  }
}
