package io.tieredcache.hibernate;

import static io.tieredcache.hibernate.Item.price;
import static io.tieredcache.hibernate.Item.queriedPrice;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.hibernate.annotations.CacheConcurrencyStrategy.READ_WRITE;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.config.Settings;
import io.tieredcache.hibernate.LazyArticle.Motto;
import io.tieredcache.hibernate.Model.Note;
import io.tieredcache.hibernate.Model.Planet;
import io.tieredcache.hibernate.Model.Playlist;
import io.tieredcache.testkit.RedisServer;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.hibernate.Session;
import org.hibernate.annotations.Cache;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nodes that differ, and settings. */
class DeploymentsTest {
  private final Site site = new Site();

  @AfterEach
  void stop() {
    site.close();
  }

  /** The next version of {@link Item}: renamed, and with another integer in the price's place. */
  @Entity(name = "Article")
  @Table(name = "Item")
  @Cache(usage = READ_WRITE, region = "items")
  static class Article {
    @Id int id;
    Integer discount;
    int price;
  }

  @Test
  void aRollingDeployMisreadsNothingAndInvalidatesBothWays() {
    Node old = site.node(Item.class);
    site.sql("alter table Item add discount int default 7");
    Node next = site.node(Article.class);
    long id = Item.create(old, 1);
    Function<Session, Article> article = s -> s.find(Article.class, (int) id);

    assertThat(next.miss(article)).extracting("price", "discount").containsExactly(1, 7);
    next.warm(article);
    assertThat(next.hit(article).price).isEqualTo(1);
    old.write(Item.setPrice(id, 2));
    assertThat(next.miss(article).price).isEqualTo(2);
    assertThat(old.hit(price(id))).isEqualTo(2);
    next.write(s -> article.apply(s).price = 3);
    assertThat(old.read(price(id))).isEqualTo(3);
  }

  @Test
  void twoDatabasesInOneNamespaceNeverMix() {
    try (Site second = new Site().with("tieredcache.namespace", site.name)) {
      Node here = site.node(Item.class);
      Node there = second.node(Item.class);
      site.sql("insert into Item (id, price) values (1, 10)");
      second.sql("insert into Item (id, price) values (1, 20)");
      for (int i = 0; i < 2; i++) {
        assertThat(here.warm(price(1))).isEqualTo(10);
        assertThat(there.warm(price(1))).isEqualTo(20);
        assertThat(here.warm(queriedPrice(1))).isEqualTo(10);
        assertThat(there.warm(queriedPrice(1))).isEqualTo(20);
      }
    }
  }

  @Test
  void twoUnitsShareAManagerAndSettingsButNoEntries() {
    Settings settings = Settings.of(site.properties);
    try (TieredCacheManager manager = settings.managerBuilder("unused").build()) {
      site.with(TieredRegionFactory.MANAGER, manager).with(TieredRegionFactory.SETTINGS, settings);
      Node orders = site.node(Map.of("hibernate.persistenceUnitName", "orders"), Item.class);
      Node reports = site.node(Map.of("hibernate.persistenceUnitName", "reports"), Item.class);
      long id = Item.create(orders, 1);
      assertThat(orders.hit(price(id))).isEqualTo(1);
      assertThat(reports.miss(price(id))).isEqualTo(1);

      orders.close();
      assertThat(manager.caches())
          .extracting(TieredCache::name)
          .contains("reports.items")
          .doesNotContain("orders.items");
    }
  }

  @Test
  void aRecreatedSchemaTakesItsEntriesWithIt() {
    long id = Item.create(site.node(Item.class), 1);
    Node again = site.node(Map.of("hibernate.hbm2ddl.auto", "create"), Item.class);
    assertThat(again.<Item>read(s -> s.find(Item.class, id))).isNull();
  }

  @Test
  void structuredAndReferenceEntries() {
    site.with("hibernate.cache.use_structured_entries", "true")
        .with("hibernate.cache.use_reference_entries", "true");
    Node a = site.node(Item.class, Planet.class);
    Node b = site.node(Item.class, Planet.class);
    assertThat(b.hit(price(Item.create(a, 1)))).isEqualTo(1);

    site.sql("insert into Planet (id, text) values (1, 'Mars')");
    a.warm(s -> s.find(Planet.class, 1L));
    assertThat(b.hit(s -> s.find(Planet.class, 1L)).text).isEqualTo("Mars");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReferenceWithTransientFieldsIsWholeOnEveryNode(boolean enhanced) throws Exception {
    Class<?> type = enhanced ? LazyArticle.enhanced(Motto.class) : Motto.class;
    site.with("hibernate.cache.use_reference_entries", "true");
    Node a = site.node(type);
    Node b = site.node(type);
    site.sql("insert into Motto (id, text) values (1, 'Onward')");
    Function<Session, Object> find = s -> s.find(type, 1L);

    Object loaded = a.warm(find);
    assertThat(a.hit(find)).isSameAs(loaded);
    assertThat(b.hit(find)).hasToString("Onward!");
    assertThat(b.hit(find)).hasToString("Onward!");
  }

  @Test
  void twoApplicationsInTheDefaultNamespaceNeverMix() {
    try (Site second = new Site();
        RedisServer redis = RedisServer.start()) {
      List<Node> nodes = new ArrayList<>();
      for (Site each : List.of(site, second)) {
        each.with("tieredcache.redis", redis.uri()).properties.remove("tieredcache.namespace");
        nodes.add(each.node(Item.class));
        each.sql("insert into Item (id, price) values (1, %d)".formatted(nodes.size()));
      }
      for (int i = 0; i < 4; i++) {
        assertThat(nodes.get(i % 2).warm(price(1))).isEqualTo(1 + i % 2);
        assertThat(nodes.get(i % 2).warm(queriedPrice(1))).isEqualTo(1 + i % 2);
      }
      nodes.forEach(Node::close);
    }
  }

  @Test
  void lazyAttributes() throws Exception {
    Class<?> type = LazyArticle.enhanced(LazyArticle.Row.class);
    Node a = site.node(type);
    Node b = site.node(type);
    site.sql("insert into LazyArticle (id, title, body) values (1, 'Title', 'Body')");
    Function<Session, LazyArticle.Text> find = s -> (LazyArticle.Text) s.find(type, 1L);
    a.warm(find);

    assertThat(b.<String>hit(s -> find.apply(s).title())).isEqualTo("Title");
    assertThat(b.<String>miss(s -> find.apply(s).body())).isEqualTo("Body");
    a.write(s -> find.apply(s).rewrite("New"));
    assertThat(b.<String>read(s -> find.apply(s).title() + find.apply(s).body()))
        .isEqualTo("NewNew");
  }

  @Test
  void aRegionIsTunedByItsNameAndNeverServesABackup() {
    site.with("tieredcache.caches.items.time-to-live", "500ms")
        .with("tieredcache.defaults.backup", "permanent");
    Node node = site.node(Item.class);
    long id = Item.create(node, 1);
    site.sql("update Item set price = 2");
    await().untilAsserted(() -> assertThat(node.read(price(id))).isEqualTo(2));
    assertThat(node.manager().caches()).allMatch(cache -> cache.stats().backupHits() == 0);
  }

  @Test
  void aSessionsConnectionKeepsTheInterfacesOfItsDriver() throws SQLException {
    try (Connection plain = site.connect()) {
      Class<? extends Connection> driver = plain.getClass();
      site.node(Item.class)
          .write(
              session ->
                  session.doWork(
                      watched -> {
                        assertThat(watched.getClass().getInterfaces())
                            .contains(driver.getInterfaces());
                        assertThat(watched.unwrap(driver)).isInstanceOf(driver);
                        assertThatThrownBy(() -> watched.prepareStatement("nonsense").execute())
                            .isInstanceOf(SQLException.class);
                        watched.rollback();
                      }));
    }
  }

  @Test
  void aBadSettingIsNamedAtTheStart() {
    Map.of(
            "tieredcache.hibernate.lock-timeout", "10ms",
            "tieredcache.hibernate.failover-wait", "soon",
            "tieredcache.hibernate.strict", "true",
            "tieredcache.hibernate.manager", "mine")
        .forEach(
            (key, value) ->
                assertThatThrownBy(() -> site.node(Map.of(key, value), Item.class))
                    .hasStackTraceContaining(key));
    site.properties.remove("tieredcache.redis");
    assertThatThrownBy(() -> site.node(Item.class))
        .hasStackTraceContaining("tieredcache.redis is not set");
  }

  @Test
  void anAutomaticEvictionThatOutlastsItsLockIsLockedAgainForTheCommit() {
    site.with("hibernate.cache.auto_evict_collection_cache", "true");
    Node writer =
        site.node(Map.of("tieredcache.hibernate.lock-timeout", "2s"), Playlist.class, Note.class);
    Node reader = site.node(Playlist.class, Note.class);
    Playlist list = new Playlist();
    writer.persist(list);
    Note note = new Note();
    Function<Session, Integer> notes = s -> s.find(Playlist.class, list.id).notes.size();
    String role = Playlist.class.getName() + ".notes";
    List<Integer> seen = new ArrayList<>();

    writer.write(
        session -> {
          session.persist(note);
          session.flush();
          String link = "insert into Playlist_Note (Playlist_id, notes_id) values (%d, %d)";
          session.doWork(jdbc -> jdbc.createStatement().execute(link.formatted(list.id, note.id)));
          await()
              .atMost(Duration.ofSeconds(60))
              .until(
                  () ->
                      reader.warm(notes) == 0
                          && reader.factory.getCache().containsCollection(role, list.id));
          Node.aroundCommit(session, () -> {}, () -> seen.add(reader.read(notes)));
        });

    assertThat(seen).containsExactly(1);
  }

  @Test
  void aDefaultThatNeedsALoaderDoesNotApplyToRegions() {
    Node node = site.with("tieredcache.defaults.refresh-ahead", "1m").node(Item.class);
    assertThat(node.hit(price(Item.create(node, 1)))).isOne();
  }
}
