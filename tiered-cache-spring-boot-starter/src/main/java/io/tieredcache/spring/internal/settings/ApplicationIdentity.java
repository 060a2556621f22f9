package io.tieredcache.spring.internal.settings;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/** What the application already says about itself, so that no setting has to repeat it. */
public final class ApplicationIdentity {
  private static final Pattern PLAIN_PACKAGE = Pattern.compile("\\w+(\\.\\w+)*");

  private ApplicationIdentity() {}

  /** There is no fixed default, under which unrelated applications would share their entries. */
  static Optional<String> name(Environment environment, ConfigurableListableBeanFactory beans) {
    return Optional.ofNullable(environment.getProperty("spring.application.name"))
        .or(
            () ->
                annotatedClasses(beans)
                    .filter(type -> type.isAnnotated(SpringBootConfiguration.class.getName()))
                    .map(AnnotationMetadata::getClassName)
                    .findFirst());
  }

  private static Stream<AnnotationMetadata> annotatedClasses(
      ConfigurableListableBeanFactory beans) {
    return Stream.of(beans.getBeanDefinitionNames())
        .map(beans::getBeanDefinition)
        .flatMap(
            definition ->
                definition instanceof AnnotatedBeanDefinition bean
                        && bean.getFactoryMethodMetadata() == null
                    ? Stream.of(bean.getMetadata())
                    : Stream.empty());
  }

  /** Returns the package of the application's main class, and those that it scans. */
  public static String[] packages(ConfigurableListableBeanFactory beans) {
    List<String> packages = new ArrayList<>();
    if (AutoConfigurationPackages.has(beans)) {
      packages.addAll(AutoConfigurationPackages.get(beans));
    }
    for (AnnotationMetadata type : annotatedClasses(beans).toList()) {
      for (var scan : type.getAnnotations().stream(ComponentScan.class).toList()) {
        packages.addAll(List.of(scan.getStringArray("basePackages")));
        Stream.of(scan.getClassArray("basePackageClasses"))
            .map(Class::getPackageName)
            .forEach(packages::add);
      }
    }
    return packages.stream().filter(PLAIN_PACKAGE.asMatchPredicate()).toArray(String[]::new);
  }
}
