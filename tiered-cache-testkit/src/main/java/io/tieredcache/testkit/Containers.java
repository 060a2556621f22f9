package io.tieredcache.testkit;

import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports.Binding;
import java.io.IOException;
import java.util.Locale;
import java.util.Objects;
import java.util.Properties;
import org.apache.kafka.common.utils.Utils;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;

/**
 * A program that holds one container; Testcontainers removes it when the program ends. It has a JVM
 * of its own so that Testcontainers' libraries never meet those of the code under test.
 */
final class Containers {
  private Containers() {}

  public static void main(String[] args) throws IOException {
    int port = Integer.parseInt(args[1]);
    try (GenericContainer<?> container = args[0].equals("redis") ? redis(port) : kafka(args[2])) {
      publishOnLoopback(container, port);
      container.start();
      System.out.println(ChildJvm.READY);
      System.in.readAllBytes();
    }
  }

  private static GenericContainer<?> redis(int port) {
    GenericContainer<?> redis = new GenericContainer<>("redis:7.2-alpine");
    redis.setCommand("redis-server", "--port", Integer.toString(port), "--save", "");
    redis.setWaitStrategy(Wait.forLogMessage(".*Ready to accept connections.*", 1));
    return redis;
  }

  private static GenericContainer<?> kafka(String configFile) throws IOException {
    Properties config = Utils.loadProps(configFile);
    config.remove("log.dirs");
    // A published port arrives on the container's own network, not on its loopback.
    config.setProperty("listeners", config.getProperty("listeners", "").replace(Ports.HOST, ""));

    GenericContainer<?> kafka = new GenericContainer<>("apache/kafka:4.1.0");
    for (String name : config.stringPropertyNames()) {
      String variable = "KAFKA_" + name.toUpperCase(Locale.ROOT).replace('.', '_');
      kafka.addEnv(variable, config.getProperty(name));
    }
    kafka.setWaitStrategy(Wait.forLogMessage(".*Kafka Server started.*", 1));
    return kafka;
  }

  private static void publishOnLoopback(GenericContainer<?> container, int port) {
    ExposedPort exposed = ExposedPort.tcp(port);
    PortBinding binding = new PortBinding(Binding.bindIpAndPort(Ports.HOST, port), exposed);
    container.withCreateContainerCmdModifier(
        command ->
            Objects.requireNonNull(command.withExposedPorts(exposed).getHostConfig())
                .withPublishAllPorts(false)
                .withPortBindings(binding));
  }
}
