package io.tieredcache.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.KafkaServer;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.dynamic.loading.ClassLoadingStrategy;
import org.apache.kafka.common.metrics.JmxReporter;
import org.junit.jupiter.api.Test;

/** The bus depends on nothing of the thread that creates it, and takes nothing from it. */
class CallersThreadTest {
  private final String servers = KafkaServer.shared().bootstrapServers();

  @Test
  void worksIfTheContextLoaderDoesNotSeeKafka() {
    try (ChildJvm application = ChildJvm.start(FirstUseOfKafka.class, servers)) {
      assertThat(application.receive()).isEqualTo("[a] platform");
    }
  }

  @Test
  void findsAPlugInThatOnlyTheContextLoaderSees() {
    ClassLoader usual = Thread.currentThread().getContextClassLoader();
    ClassLoader withPlugIn =
        new ByteBuddy()
            .subclass(JmxReporter.class)
            .name("shop.Reporter")
            .make()
            .load(usual, ClassLoadingStrategy.Default.WRAPPER)
            .getLoaded()
            .getClassLoader();
    Thread.currentThread().setContextClassLoader(withPlugIn);
    KafkaBus bus;
    try {
      bus =
          Node.patientBus(
              Map.of("bootstrap.servers", servers, "metric.reporters", "shop.Reporter"));
    } finally {
      Thread.currentThread().setContextClassLoader(usual);
    }

    try (Node node = new Node(bus, Node.newNamespace())) {
      node.started().publish("a");
      assertThat(node.keysAfterCatchUp()).containsExactly("a");
    }
  }

  @Test
  void noThreadInheritsAThreadLocal() {
    AtomicInteger heirs = new AtomicInteger();
    InheritableThreadLocal<String> tenant =
        new InheritableThreadLocal<>() {
          @Override
          protected String childValue(String value) {
            heirs.incrementAndGet();
            return value;
          }
        };
    tenant.set("first tenant");

    try (Node node =
        new Node(Node.patientBus(Map.of("bootstrap.servers", servers)), Node.newNamespace())) {
      node.channel.replay(null, Node.HOUR).join();
      node.channel.publish(Node.invalidation("a")).join();
      assertThat(heirs).hasValue(0);
    } finally {
      tenant.remove();
    }
  }

  /** Needs a JVM of its own, because Kafka loads its default classes only once. */
  static final class FirstUseOfKafka {
    public static void main(String[] args) {
      Thread.currentThread().setContextClassLoader(ClassLoader.getPlatformClassLoader());
      KafkaBus bus = Node.patientBus(Map.of("bootstrap.servers", args[0]));
      try (Node node = new Node(bus, Node.newNamespace())) {
        node.channel.replay(null, Node.HOUR).join();
        node.channel.publish(Node.invalidation("a")).join();
        node.channel.catchUp().join();
        System.out.println(
            node.keys() + " " + Thread.currentThread().getContextClassLoader().getName());
      }
    }
  }
}
