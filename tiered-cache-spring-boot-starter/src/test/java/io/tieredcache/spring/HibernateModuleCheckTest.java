package io.tieredcache.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.io.DefaultResourceLoader;

class HibernateModuleCheckTest {

  @ParameterizedTest
  @ValueSource(strings = {"tiered", "io.tieredcache.hibernate.TieredRegionFactory"})
  void theMissingModuleIsNamed(String factory) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> startWithoutTheModule(factory))
        .withMessageContainingAll("factory_class=" + factory, "tiered-cache-hibernate");
  }

  @Test
  void anotherFactoryDoesNotNeedIt() {
    try (ConfigurableApplicationContext context = startWithoutTheModule("jcache")) {
      assertThat(context.isRunning()).isTrue();
    }
  }

  private static ConfigurableApplicationContext startWithoutTheModule(String factory) {
    ClassLoader loader = new FilteredClassLoader("io.tieredcache.hibernate");
    SpringApplication application =
        new SpringApplication(new DefaultResourceLoader(loader), Empty.class);
    application.setWebApplicationType(WebApplicationType.NONE);
    return application.run(
        "--spring.config.name=none",
        "--spring.jpa.properties.hibernate.cache.region.factory_class=" + factory);
  }

  static final class Empty {}
}
