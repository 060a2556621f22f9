package io.tieredcache.spring.internal.endpoint;

import io.tieredcache.TieredCacheManager;
import java.util.Set;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.Show;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Adds the endpoint if the application has Actuator, and exposes it. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
public class EndpointConfiguration {
  @Bean
  @ConditionalOnAvailableEndpoint
  TieredCacheEndpoint tieredCacheEndpoint(
      TieredCacheManager manager, Environment environment, ListableBeanFactory beans) {
    Binder binder = Binder.get(environment);
    Show showValues = binder.bind(TieredCacheEndpoint.SHOW_VALUES, Show.class).orElse(Show.NEVER);
    Set<String> roles =
        binder.bind(TieredCacheEndpoint.ROLES, Bindable.setOf(String.class)).orElse(Set.of());
    return new TieredCacheEndpoint(manager, showValues, roles, beans);
  }
}
