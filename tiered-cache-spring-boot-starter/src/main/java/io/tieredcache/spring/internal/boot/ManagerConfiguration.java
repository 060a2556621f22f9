package io.tieredcache.spring.internal.boot;

import static java.util.Objects.requireNonNull;

import io.tieredcache.ManagerBuilder;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.config.Settings;
import io.tieredcache.spi.Timekeeper;
import io.tieredcache.spring.TieredCacheManagerCustomizer;
import io.tieredcache.spring.internal.cache.WorkerPool;
import io.tieredcache.spring.internal.compat.TestSlice;
import io.tieredcache.spring.internal.endpoint.EndpointConfiguration;
import io.tieredcache.spring.internal.settings.ApplicationIdentity;
import io.tieredcache.spring.internal.settings.ApplicationSettings;
import io.tieredcache.spring.internal.settings.IgnoredSettings;
import io.tieredcache.spring.internal.transaction.TransactionFences;
import java.util.Map;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;
import org.springframework.transaction.TransactionManager;

/** Starts the manager, ties it to transactions, and hands it to Hibernate. */
@Configuration(proxyBeanMethods = false)
@Conditional(Activation.Wanted.class)
@Import({
  CachingConfiguration.class,
  ActuatorConfiguration.class,
  EndpointConfiguration.class,
  OtherJCacheProvider.class
})
class ManagerConfiguration {
  @Bean
  ApplicationSettings tieredCacheApplicationSettings(
      Environment environment, ConfigurableListableBeanFactory beans) {
    ApplicationSettings application = new ApplicationSettings(environment, beans);
    new IgnoredSettings(application).warnOfConnections();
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
      ObjectProvider<TieredCacheManagerCustomizer> customizers) {
    ManagerBuilder builder = application.managerBuilder("tieredCacheManager");
    builder
        .classLoader(requireNonNull(beans.getBeanClassLoader()))
        .allowPackages(ApplicationIdentity.packages(beans))
        .allowPackages("org.springframework.data.domain");
    beans.getBeanProvider(Timekeeper.class).ifUnique(builder::timekeeper);
    customizers.orderedStream().forEach(customizer -> customizer.customize(builder));
    return builder.build();
  }

  @Bean
  WorkerPool tieredCacheWorkers(ConfigurableListableBeanFactory beans) {
    return new WorkerPool(beans.getBeanClassLoader(), beans.getBeanProvider(TaskDecorator.class));
  }

  @Bean
  TransactionFences tieredCacheFences(
      TieredCacheManager manager, WorkerPool workers, BeanFactory beans) {
    return new TransactionFences(
        ManagerAccess.of(manager),
        beans.getBeanProvider(TransactionManager.class),
        workers::forOneTask);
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
