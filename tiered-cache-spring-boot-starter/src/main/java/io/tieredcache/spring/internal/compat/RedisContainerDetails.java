package io.tieredcache.spring.internal.compat;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.service.connection.ConnectionDetails;
import org.springframework.boot.docker.compose.core.RunningService;
import org.springframework.boot.docker.compose.service.connection.DockerComposeConnectionDetailsFactory;
import org.springframework.boot.docker.compose.service.connection.DockerComposeConnectionSource;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.testcontainers.service.connection.ContainerConnectionDetailsFactory;
import org.springframework.boot.testcontainers.service.connection.ContainerConnectionSource;
import org.testcontainers.containers.Container;

/**
 * Where a Redis container listens. Boot 4 keeps its own such type in the module for Spring Data
 * Redis, which an application drops when it switches.
 */
interface RedisContainerDetails extends ConnectionDetails {
  int PORT = 6379;

  Address getStandalone();

  @Nullable SslBundle getSslBundle();

  private static List<String> images() {
    return List.of("redis", "redis/redis-stack", "redis/redis-stack-server");
  }

  record Address(String host, int port) {}

  /** Serves {@code @ServiceConnection}. */
  final class TestcontainersFactory
      extends ContainerConnectionDetailsFactory<Container<?>, RedisContainerDetails> {
    TestcontainersFactory() {
      super(images());
    }

    /** The image of a container that is a bean is not known in time, but its type is. */
    @Override
    protected boolean sourceAccepts(
        ContainerConnectionSource<Container<?>> source, Class<?> container, Class<?> details) {
      return super.sourceAccepts(source, container, details)
          || OptionalType.REDIS_CONTAINER
              .classes(null)
              .anyMatch(type -> source.accepts(ANY_CONNECTION_NAME, type, details));
    }

    @Override
    protected RedisContainerDetails getContainerConnectionDetails(
        ContainerConnectionSource<Container<?>> source) {
      return new TieredCacheTestcontainer(source);
    }

    /** Boot names the bean after this class. */
    private static final class TieredCacheTestcontainer
        extends ContainerConnectionDetails<Container<?>> implements RedisContainerDetails {
      TieredCacheTestcontainer(ContainerConnectionSource<Container<?>> source) {
        super(source);
      }

      @Override
      public Address getStandalone() {
        return new Address(getContainer().getHost(), getContainer().getMappedPort(PORT));
      }

      @Override
      public @Nullable SslBundle getSslBundle() {
        return super.getSslBundle();
      }
    }
  }

  /** Serves Boot's support for Docker Compose. */
  final class ComposeFactory extends DockerComposeConnectionDetailsFactory<RedisContainerDetails> {
    ComposeFactory() {
      super(images().toArray(String[]::new));
    }

    @Override
    protected RedisContainerDetails getDockerComposeConnectionDetails(
        DockerComposeConnectionSource source) {
      return new TieredCacheService(source.getRunningService());
    }

    private static final class TieredCacheService extends DockerComposeConnectionDetails
        implements RedisContainerDetails {
      private final RunningService service;

      TieredCacheService(RunningService service) {
        super(service);
        this.service = service;
      }

      @Override
      public Address getStandalone() {
        return new Address(service.host(), service.ports().get(PORT));
      }

      @Override
      public @Nullable SslBundle getSslBundle() {
        return getSslBundle(service);
      }
    }
  }
}
