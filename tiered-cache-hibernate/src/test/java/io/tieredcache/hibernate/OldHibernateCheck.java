package io.tieredcache.hibernate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;

/** Has a run of its own in the build, on a Hibernate that is too old. */
class OldHibernateCheck {
  private static final String URL = "jdbc:h2:mem:old";

  @Test
  void theStartFailsAndNamesBothVersions() {
    Map<String, String> properties =
        Map.of(
            "hibernate.connection.url", URL,
            "hibernate.cache.region.factory_class", "tiered",
            "tieredcache.redis", "in-process");
    assertThatThrownBy(() -> new Node(properties, Item.class))
        .hasStackTraceContaining(
            "hibernate-core 6.6 or later, but the class path has "
                + System.getProperty("test.hibernate"));
  }

  @Test
  void anApplicationThatDoesNotAskForTheCacheRuns() {
    try (Node node =
        new Node(
            Map.of("hibernate.connection.url", URL, "hibernate.hbm2ddl.auto", "create"),
            Item.class)) {
      assertThat(node.read(Item.price(Item.create(node, 3)))).isEqualTo(3);
    }
  }
}
