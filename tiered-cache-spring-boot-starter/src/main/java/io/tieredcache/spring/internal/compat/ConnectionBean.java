package io.tieredcache.spring.internal.compat;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.origin.OriginProvider;

/**
 * One of Boot's {@code ConnectionDetails} beans. It is read by property name, because Boot 4 has
 * renamed the types and moved them into modules that an application need not have.
 */
public final class ConnectionBean {
  private final BeanWrapper details;

  public ConnectionBean(Object details) {
    this.details = new BeanWrapperImpl(details);
  }

  /** Finds a bean of this kind, unless it only repeats the properties. */
  public static Optional<ConnectionBean> find(
      ConfigurableListableBeanFactory beans, OptionalType kind) {
    return kind.classes(beans.getBeanClassLoader())
        .flatMap(type -> Stream.<Object>ofNullable(beans.getBeanProvider(type).getIfAvailable()))
        .filter(
            bean ->
                !bean.getClass().getName().matches("org\\.springframework\\..*\\.Properties\\w+"))
        .findFirst()
        .map(ConnectionBean::new);
  }

  /** Whether it stands for a container, of Testcontainers or Docker Compose. */
  public boolean isContainer() {
    return details.getWrappedInstance() instanceof OriginProvider;
  }

  /** Returns null also if this version of Boot has no such property. */
  public <T> @Nullable T get(String property, Class<T> type) {
    return details.isReadableProperty(property)
        ? type.cast(details.getPropertyValue(property))
        : null;
  }

  public Optional<ConnectionBean> part(String property) {
    return Optional.ofNullable(get(property, Object.class)).map(ConnectionBean::new);
  }

  public List<ConnectionBean> parts(String property) {
    List<?> parts = requireNonNull(get(property, List.class), property);
    return parts.stream().map(ConnectionBean::new).toList();
  }
}
