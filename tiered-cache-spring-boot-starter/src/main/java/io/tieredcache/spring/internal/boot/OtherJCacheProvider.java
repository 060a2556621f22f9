package io.tieredcache.spring.internal.boot;

import com.google.common.collect.Streams;
import io.tieredcache.spring.internal.compat.OptionalType;
import java.io.IOException;
import java.util.List;
import javax.cache.Caching;
import javax.cache.spi.CachingProvider;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.core.io.Resource;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Keeps the JCache manager that Boot made for a provider such as Ehcache, before the starter took
 * over Spring's caches. Applications inject it, often only to hand it to Hibernate.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "javax.cache.Caching")
@Conditional({Activation.NoOtherProvider.class, OtherJCacheProvider.IsAlone.class})
class OtherJCacheProvider {
  @Bean
  @Lazy
  @ConditionalOnMissingBean
  javax.cache.CacheManager jCacheCacheManager(
      ConfigurableListableBeanFactory beans, Environment environment) throws IOException {
    ClassLoader loader = beans.getBeanClassLoader();
    Resource file =
        Binder.get(environment).bind("spring.cache.jcache.config", Resource.class).orElse(null);
    javax.cache.CacheManager manager =
        IsAlone.providers(loader)
            .get(0)
            .getCacheManager(file == null ? null : file.getURI(), loader);
    for (Class<?> type : OptionalType.JCACHE_CUSTOMIZER.classes(loader).toList()) {
      var customize = ClassUtils.getMethod(type, "customize", javax.cache.CacheManager.class);
      beans
          .getBeanProvider(type)
          .orderedStream()
          .forEach(customizer -> ReflectionUtils.invokeMethod(customize, customizer, manager));
    }
    return manager;
  }

  static final class IsAlone implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      ClassLoader loader = context.getClassLoader();
      return ClassUtils.isPresent("javax.cache.Caching", loader) && providers(loader).size() == 1;
    }

    /** Redisson's provider comes with the starter, so the application did not choose it. */
    static List<CachingProvider> providers(@Nullable ClassLoader loader) {
      return Streams.stream(Caching.getCachingProviders(loader))
          .filter(
              provider ->
                  !provider.getClass().getName().matches("(org\\.redisson|io\\.tieredcache)\\..*"))
          .toList();
    }
  }
}
