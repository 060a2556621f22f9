package io.tieredcache.hibernate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tieredcache.hibernate.Model.Author;
import io.tieredcache.hibernate.Model.Genre;
import io.tieredcache.hibernate.Model.Line;
import io.tieredcache.hibernate.Model.LineId;
import io.tieredcache.hibernate.Model.Shelf;
import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.function.Function;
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
      useJCache(site, directory, RedisServer.shared().uri(), "tieredcache.namespace=" + site.name);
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

  private static void useJCache(Site site, Path directory, String redis, String more)
      throws IOException {
    Path settings = directory.resolve(site.name + ".properties");
    Files.write(
        settings,
        List.of(
            "tieredcache.redis=" + redis,
            "tieredcache.redis-timeout=10s",
            "tieredcache.allow-packages=org.hibernate,io.tieredcache.hibernate",
            more));
    site.properties.keySet().removeIf(key -> key.startsWith("tieredcache."));
    site.with("hibernate.cache.region.factory_class", "jcache")
        .with("hibernate.javax.cache.provider", "io.tieredcache.jcache.TieredCachingProvider")
        .with("hibernate.javax.cache.uri", settings.toUri().toString())
        .with("hibernate.javax.cache.missing_cache_strategy", "create");
  }

  @Test
  void theStartWarnsAndNoReadFailsForWhatCannotBeCached(@TempDir Path directory)
      throws IOException {
    PrintStream usual = System.err;
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    try (Link link = Link.to(RedisServer.shared());
        Site site = new Site()) {
      useJCache(site, directory, link.redisUri(), "tieredcache.namespace=" + site.name);
      System.setErr(new PrintStream(log, true, UTF_8));
      Node node = site.node(Item.class);
      assertThat(log.toString(UTF_8)).containsOnlyOnce("factory_class=tiered");

      long id = Item.create(node, 1);
      Function<Session, Integer> nativePrice =
          s ->
              s.createNativeQuery("select price from Item where id = " + id, Integer.class)
                  .addSynchronizedEntityClass(Item.class)
                  .setCacheable(true)
                  .getSingleResult();
      for (int price = 2; price < 4; price++) {
        node.write(Item.setPrice(id, price));
        assertThat(node.read(nativePrice)).isEqualTo(price);
        assertThat(node.read(nativePrice)).isEqualTo(price);
      }

      link.cut();
      site.sql("insert into Item (id, price) values (1, 7)");
      assertThat(node.read(Item.price(1))).isEqualTo(7);
      assertThat(node.read(Item.queriedPrice(1))).isEqualTo(7);
      assertThatThrownBy(() -> node.write(Item.setPrice(1, 8)))
          .hasStackTraceContaining("StoreException");
    } finally {
      System.setErr(usual);
    }
  }

  @Test
  void twoApplicationsInTheDefaultNamespaceNeverMix(@TempDir Path directory) throws IOException {
    try (RedisServer redis = RedisServer.start();
        Site first = new Site();
        Site second = new Site()) {
      List<Node> nodes = new ArrayList<>();
      for (Site site : List.of(first, second)) {
        useJCache(site, directory, redis.uri(), "");
        nodes.add(site.node(Item.class));
        site.sql("insert into Item (id, price) values (1, %d)".formatted(nodes.size()));
      }
      for (int i = 0; i < 4; i++) {
        Node node = nodes.get(i % 2);
        int price = 1 + i % 2;
        for (Function<Session, Integer> read : List.of(Item.price(1), Item.queriedPrice(1))) {
          assertThat(node.read(read)).isEqualTo(price);
          await().untilAsserted(() -> assertThat(node.hit(read)).isEqualTo(price));
        }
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
