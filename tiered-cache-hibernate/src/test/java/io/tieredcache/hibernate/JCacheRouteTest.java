package io.tieredcache.hibernate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tieredcache.hibernate.Model.Author;
import io.tieredcache.hibernate.Model.Genre;
import io.tieredcache.hibernate.Model.Line;
import io.tieredcache.hibernate.Model.LineId;
import io.tieredcache.hibernate.Model.Shelf;
import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import org.hibernate.Session;
import org.hibernate.boot.registry.StandardServiceRegistryBuilder;
import org.hibernate.cache.jcache.internal.JCacheRegionFactory;
import org.hibernate.cache.spi.RegionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Hibernate's own strategies over the JCache provider. Its keys store their hash codes, which for
 * enums differ between these two JVMs.
 */
class JCacheRouteTest {

  @Test
  void hibernateStillSelectsTheOnlyOtherFactoryUnasked() {
    try (var registry = new StandardServiceRegistryBuilder().build()) {
      assertThat(registry.requireService(RegionFactory.class))
          .isInstanceOf(JCacheRegionFactory.class);
    }
  }

  @Test
  void anotherJvmGetsHitsAndInvalidations(@TempDir Path directory) throws IOException {
    try (Site site = new Site()) {
      Path settings = directory.resolve("cache.properties");
      Files.write(
          settings,
          List.of(
              "tieredcache.redis=" + RedisServer.shared().uri(),
              "tieredcache.redis-timeout=10s",
              "tieredcache.namespace=" + site.name,
              "tieredcache.allow-packages=org.hibernate,io.tieredcache.hibernate"));
      site.properties.keySet().removeIf(key -> key.startsWith("tieredcache."));
      site.with("hibernate.cache.region.factory_class", "jcache")
          .with("hibernate.javax.cache.provider", "io.tieredcache.jcache.TieredCachingProvider")
          .with("hibernate.javax.cache.uri", settings.toUri().toString())
          .with("hibernate.javax.cache.missing_cache_strategy", "create");
      Node here = site.node(Model.ALL);
      Author author = new Author();
      author.id = 1;
      author.email = "one@example.com";
      author.tags.add("old");
      Line line = new Line();
      line.id = new LineId(1, Genre.POETRY);
      line.batch = 1;
      here.persist(author, line, new Shelf());
      String before = "null null null [old] 1";
      await()
          .atMost(Duration.ofSeconds(60))
          .untilAsserted(() -> assertThat(here.hit(JCacheRouteTest::describe)).isEqualTo(before));

      List<String> options = new ArrayList<>(ChildJvm.QUICK_START);
      site.properties.forEach((key, value) -> options.add("-D" + key + "=" + value));
      try (ChildJvm there = ChildJvm.start(options, Reader.class)) {
        assertThat(there.receive(Duration.ofSeconds(100))).isEqualTo(before + " from the cache");

        here.write(
            session -> {
              session.find(Shelf.class, Genre.POETRY).text = "a";
              session.find(Line.class, line.id).text = "b";
              session.find(Author.class, 1L).tags.clear();
            });
        await()
            .atMost(Duration.ofSeconds(60))
            .untilAsserted(() -> assertThat(there.ask("")).isEqualTo("a b b [] 0 from the cache"));
      }
    }
  }

  private static String describe(Session session) {
    return "%s %s %s %s %s"
        .formatted(
            session.find(Shelf.class, Genre.POETRY).text,
            session.find(Line.class, new LineId(1, Genre.POETRY)).text,
            session
                .byNaturalId(Line.class)
                .using("batch", 1L)
                .using("kind", Genre.CRIME)
                .load()
                .text,
            session.bySimpleNaturalId(Author.class).load("one@example.com").tags,
            session
                .createSelectionQuery(
                    "select count(*) from Shelf where genre = :genre and text is null", Long.class)
                .setParameter("genre", Genre.POETRY)
                .setCacheable(true)
                .getSingleResult());
  }

  /** Describes the data at its start, and again for each line of input. */
  static final class Reader {
    public static void main(String[] args) {
      Node node = new Node(Map.of(), Model.ALL);
      Scanner requests = new Scanner(System.in, "UTF-8");
      while (true) {
        long statements = node.statements();
        String data = node.read(JCacheRouteTest::describe);
        System.out.println(data + (node.statements() == statements ? " from the cache" : ""));
        requests.nextLine();
      }
    }

    private Reader() {}
  }
}
